//go:build unix

package shell

import "os"

func openTerminal() (in, out *os.File, err error) {
	in, err = os.OpenFile("/dev/tty", os.O_RDWR, 0)
	return in, in, err
}

func discardTypedAhead(terminal *os.File) (err error) {
	raw, err := terminal.SyscallConn()
	if err != nil {
		return err
	}
	if controlErr := raw.Control(func(fd uintptr) { err = flushInput(int(fd)) }); controlErr != nil {
		return controlErr
	}
	return err
}
