// Package e2e tests setting up, moving in and keeping data through the built
// binary, and follows the README and the docs as a new user would.
package e2e
