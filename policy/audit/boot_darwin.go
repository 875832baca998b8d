package audit

import "golang.org/x/sys/unix"

func bootID() []byte {
	id, _ := unix.SysctlRaw("kern.bootsessionuuid")
	return id
}
