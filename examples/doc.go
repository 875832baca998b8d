// Package examples holds the tests that run the example skills in its folders
// under the real host. docs/automation.md describes the skills.
package examples
