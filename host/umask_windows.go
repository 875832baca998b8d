package main

// ownerOnlyFiles has nothing to do: files inherit the rights of the user's profile folder.
func ownerOnlyFiles() {}
