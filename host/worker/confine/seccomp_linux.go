package confine

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"

	seccomp "github.com/elastic/go-seccomp-bpf"
	"github.com/elastic/go-seccomp-bpf/arch"
	"golang.org/x/sys/unix"
)

// runtimeCalls are what the Go runtime needs, with or without a C library.
const runtimeCalls = `read write futex close exit exit_group restart_syscall
	madvise munmap brk nanosleep clock_nanosleep clock_gettime gettimeofday getrandom
	sched_yield sched_getaffinity getpid gettid rseq set_robust_list
	rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack
	epoll_create1 epoll_ctl epoll_pwait epoll_wait eventfd2`

// fileCalls are what wazero's disk cache needs. Landlock says where.
const fileCalls = `openat fstat newfstatat fstatat statx getdents64 mkdirat renameat renameat2 unlinkat fsync`

func canFilter() bool {
	// The lists of calls fit these two architectures.
	return (runtime.GOARCH == "amd64" || runtime.GOARCH == "arm64") && seccomp.Supported()
}

func compilerCalls() seccomp.SyscallGroup {
	return allowed(runtimeCalls + " mmap mprotect " + fileCalls)
}

func guestCalls() seccomp.SyscallGroup {
	const protection = 2
	group := allowed(runtimeCalls)
	group.NamesWithCondtions = append(group.NamesWithCondtions,
		onlyIf("mmap", protection, seccomp.BitsNotSet, unix.PROT_EXEC),
		onlyIf("mprotect", protection, seccomp.BitsNotSet, unix.PROT_EXEC),
	)
	return group
}

// allowed permits the named calls, and starting and signalling our own threads.
func allowed(names string) seccomp.SyscallGroup {
	return seccomp.SyscallGroup{
		Action: seccomp.ActionAllow,
		Names: slices.DeleteFunc(strings.Fields(names), func(name string) bool {
			info, err := arch.GetInfo("")
			if err != nil {
				return true
			}
			_, known := info.SyscallNames[name]
			return !known
		}),
		NamesWithCondtions: []seccomp.NameWithConditions{
			onlyIf("clone", 0, seccomp.BitsSet, unix.CLONE_THREAD),
			onlyIf("tgkill", 0, seccomp.Equal, uint64(os.Getpid())),
		},
	}
}

func onlyIf(name string, argument uint32, test seccomp.Operation, value uint64) seccomp.NameWithConditions {
	return seccomp.NameWithConditions{
		Name:       name,
		Conditions: seccomp.ArgumentConditions{{Argument: argument, Operation: test, Value: value}},
	}
}

// filter makes every call outside the group fail with EPERM, on all threads.
func filter(group seccomp.SyscallGroup) error {
	if !canFilter() {
		return nil
	}
	// A filter cannot see clone3's flags. On ENOSYS, a C library uses clone.
	noClone3 := seccomp.SyscallGroup{
		Action: seccomp.ActionErrno | seccomp.Action(unix.ENOSYS),
		Names:  []string{"clone3"},
	}
	// no_new_privs must be set on the thread that then loads the filter.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	err := seccomp.LoadFilter(seccomp.Filter{
		NoNewPrivs: true,
		Flag:       seccomp.FilterFlagTSync,
		Policy: seccomp.Policy{
			DefaultAction: seccomp.ActionErrno,
			Syscalls:      []seccomp.SyscallGroup{noClone3, group},
		},
	})
	if err != nil {
		return fmt.Errorf("applying seccomp: %w", err)
	}
	return nil
}
