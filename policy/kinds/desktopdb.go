package kinds

// DesktopDB is Signal Desktop's own database, which is only ever read.
type DesktopDB struct {
	// Path is Signal's folder. Empty means the usual places.
	Path string `toml:"path"`
}

// Validate accepts any folder, since Signal may be installed later.
func (*DesktopDB) Validate() error { return nil }
