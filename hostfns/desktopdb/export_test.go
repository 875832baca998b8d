package desktopdb

// Tests through the binary cannot be in this package, which the binary imports.
var Must, NewProfile = must, newProfile
