package mirror

import "archc/internal/policy"

// Revive is now the function Revive(shim.MirrorSpec(pins), m).
func (m Mirror) Revive(shim interface{ MirrorSpec(policy.Pins) Spec }, pins policy.Pins) error {
	return Revive(shim.MirrorSpec(pins), m)
}
