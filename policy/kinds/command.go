package kinds

import "errors"

// Command is a program with fixed arguments.
type Command struct {
	Command []string `toml:"command"`
}

// Validate requires the program.
func (s *Command) Validate() error {
	if len(s.Command) == 0 {
		return errors.New(`command is missing; name the program, as in command = ["my-agent"]`)
	}
	return nil
}
