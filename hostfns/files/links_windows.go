package files

import (
	"io/fs"
	"os"
	"syscall"
)

const noWait = 0

func links(file *os.File, _ fs.FileInfo) int {
	var details syscall.ByHandleFileInformation
	if syscall.GetFileInformationByHandle(syscall.Handle(file.Fd()), &details) != nil {
		return 0
	}
	return int(details.NumberOfLinks)
}
