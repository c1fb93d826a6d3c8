package policy

// Source is Place.
type Source = Place

// SourceAt returns its argument.
func SourceAt(p Place) Place { return p }
