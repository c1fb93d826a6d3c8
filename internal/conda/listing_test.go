package conda

import (
	"fmt"
	"testing"
)

func TestRelist(t *testing.T) {
	const record = `{"sha256": "00", "paths_data": {"paths": [ {"_path": "other", "sha256": "00"},
		{"_path": "lib/k.so", %s} ]}}`
	const own = `{"paths": [{"_path": "lib/k.so", %s}], "paths_version": 1}`
	for _, c := range []struct{ frame, was, want string }{
		{record, `"sha256": "00", "sha256_in_prefix":"00"`, `"sha256": "ab", "sha256_in_prefix":"ab"`},
		{record, `"sha256": "00", "sha256_in_prefix": "11"`, `"sha256": "00", "sha256_in_prefix": "ab"`},
		{record, `"sha256_in_prefix": "00", "size_in_bytes": 9`, `"sha256_in_prefix": "ab", "size_in_bytes": 5`},
		{record, `"sha256": "00", "size_in_bytes": null`, `"sha256": "ab", "size_in_bytes": null`},
		{own, `"prefix_placeholder": "/x", "sha256": "00"`, `"prefix_placeholder": "/x", "sha256": "ab"`},
		{`damaged %s`, `"sha256": "00"`, `"sha256": "00"`},
	} {
		got := string(Relist(fmt.Appendf(nil, c.frame, c.was), "lib/k.so", []byte{0xab}, 5))
		if want := fmt.Sprintf(c.frame, c.want); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}
