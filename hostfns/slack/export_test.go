package slack

// Helpers for the tests through the binary, which cannot be in this package: the binary imports it.
var Must, StartSlack, AlexSays = must, startSlack, alexSays
