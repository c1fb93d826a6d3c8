package errlog

import (
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"archc/internal/fix"
	"archc/testdata/fixture"
)

const noImage = "CUDA error: no kernel image is available for execution on the device\n"

func open(t *testing.T, content string) (Log, error) {
	dir := t.TempDir()
	fixture.Files{"log": content}.Write(t, dir)
	return Open(filepath.Join(dir, "log"))
}

func TestUTF16WithoutAMarkIsAnError(t *testing.T) {
	for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
		wide, _ := unicode.UTF16(order, unicode.IgnoreBOM).NewEncoder().String(noImage)
		_, err := open(t, wide)
		if err == nil {
			t.Fatal("no error")
		}
		said := fix.Of(err)
		if !strings.Contains(said.Text, "UTF-16 without a byte-order mark") || said.Fix.Command.IsZero() {
			t.Error(err)
		}
	}
}

func TestZeroBytesDoNotHideAKnownError(t *testing.T) {
	l, err := open(t, "GPU 0: Tesla T4\x00\x00\n\x00\x00\x00"+noImage+"\x00")
	if err != nil || len(l.Errors()) != 1 || len(l.Facts().GPUs) != 1 {
		t.Errorf("errors %v, GPUs %v, %v", l.Errors(), l.Facts().GPUs, err)
	}
}

func TestAnUnknownErrorIsStillALog(t *testing.T) {
	if _, err := open(t, "Segmentation fault"); err != nil {
		t.Error(err)
	}
	if _, err := open(t, " \n"); err == nil || err.Error() != "the log is empty" {
		t.Error(err)
	}
}
