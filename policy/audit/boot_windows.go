package audit

import (
	"strconv"

	"golang.org/x/sys/windows/registry"
)

func bootID() []byte {
	const path = `SYSTEM\CurrentControlSet\Control\Session Manager\Memory Management\PrefetchParameters`
	key, err := registry.OpenKey(registry.LOCAL_MACHINE, path, registry.QUERY_VALUE)
	if err != nil {
		return nil
	}
	defer key.Close()
	id, _, _ := key.GetIntegerValue("BootId")
	return strconv.AppendUint(nil, id, 10)
}
