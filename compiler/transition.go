package compiler

import (
	"archc/compiler/mirror"
	"archc/internal/record"
)

// These have moved.
const (
	StampFile        = mirror.StampFile
	UnpinnedVariable = record.UnpinnedVariable
)

// These have moved.
var (
	BuildFolder      = mirror.BuildFolder
	BuildSettings    = mirror.BuildSettings
	PinFolder        = mirror.PinFolder
	IgnorePolicyFile = mirror.IgnorePolicyFile
	WithoutMirrors   = mirror.DirectRunPath
)

// Restamp is now Stamps().Renew.
func (s Shim) Restamp(folder string) error { return s.Stamps().Renew(folder) }

// FollowPolicyFile is now Stamps().FollowPolicyFile.
func (s Shim) FollowPolicyFile(folder string) error { return s.Stamps().FollowPolicyFile(folder) }
