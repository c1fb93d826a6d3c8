package text

import (
	"bytes"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode turns a text file, as editors and PowerShell save it, into UTF-8 with plain line ends.
func Decode(data []byte) []byte {
	var decoder transform.Transformer = transform.Nop
	switch { // UTF-16 without a byte-order mark shows in the zero half of its first character
	case len(data) >= 2 && data[0] != 0 && data[1] == 0:
		decoder = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder()
	case len(data) >= 2 && data[0] == 0 && data[1] != 0:
		decoder = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewDecoder()
	}
	if decoded, _, err := transform.Bytes(unicode.BOMOverride(decoder), data); err == nil {
		data = decoded
	}
	data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	return bytes.ReplaceAll(data, []byte("\r"), []byte("\n"))
}
