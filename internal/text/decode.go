package text

import (
	"bytes"
	"fmt"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode turns a text file, as editors and PowerShell save it, into UTF-8 with plain line ends. A file without a
// byte-order mark is taken for UTF-8.
func Decode(data []byte) []byte {
	data, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), data) // bad input is replaced, and is no error
	data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	return bytes.ReplaceAll(data, []byte("\r"), []byte("\n"))
}

// CheckDecoded fails for what Decode made of a file that was no text to it.
func CheckDecoded(name string, decoded []byte) error {
	if bytes.IndexByte(decoded, 0) >= 0 {
		return fmt.Errorf("%s holds zero bytes, so it is binary, or UTF-16 without a byte-order mark", name)
	}
	return nil
}
