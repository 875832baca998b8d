//go:build wasip1

// Command probe is the guest of the runtime's tests. Its input is a verb, a
// space and an argument. It lives here because only sdk may import guest.
package main

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"time"
	"unsafe"

	"github.com/skillhost/skillhost/sdk/internal/guest"
)

//go:wasmimport wasi_snapshot_preview1 sock_accept
func sockAccept(fd, flags uint32, accepted *uint32) uint32

//go:wasmimport wasi_snapshot_preview1 environ_sizes_get
func environSizes(count, size *uint32) uint32

//go:wasmimport skillhost output
func rawOutput(address, size uint32)

//go:wasmimport skillhost read
func rawRead(into unsafe.Pointer, size uint32)

var (
	calls int
	hoard [][]byte
)

func main() {}

//go:wasmexport skillhost_call
func call() int32 {
	calls++
	verb, argument, _ := bytes.Cut(guest.Input(), []byte(" "))
	if string(verb) == "fail" {
		guest.Output(argument)
		return 7
	}
	misbehave(string(verb), string(argument))
	guest.Output(behave(string(verb), argument))
	return 0
}

func behave(verb string, argument []byte) []byte {
	switch verb {
	case "echo":
		return argument
	case "request":
		return guest.Request(argument)
	case "count":
		return strconv.AppendInt(nil, int64(calls), 10)
	case "now":
		return strconv.AppendInt(nil, time.Now().Unix(), 10)
	case "random":
		return []byte(rand.Text())
	case "output":
		return make([]byte, number(argument))
	case "big-request":
		return guest.Request(make([]byte, number(argument)))
	case "json":
		var rows []map[string]string
		if err := json.Unmarshal(argument, &rows); err != nil {
			panic(err)
		}
		out, _ := json.Marshal(rows)
		return out
	case "say":
		fmt.Printf("%s", argument)
		return []byte("said")
	case "file":
		_, readErr := os.ReadFile(string(argument))
		return fmt.Append(nil, readErr != nil, os.WriteFile(string(argument), nil, 0o600) != nil)
	case "socket":
		return fmt.Append(nil, sockAccept(3, 0, new(uint32)) != 0)
	case "environment":
		var count, size uint32
		environSizes(&count, &size)
		return fmt.Append(nil, count, os.Environ())
	default:
		return nil
	}
}

func misbehave(verb, argument string) {
	switch verb {
	case "say-then-loop":
		fmt.Print(argument)
		fallthrough
	case "loop":
		for {
		}
	case "sleep":
		time.Sleep(time.Hour)
	case "doze":
		for {
			time.Sleep(20 * time.Millisecond)
		}
	case "recurse":
		recurse(0)
	case "recurse-wide":
		recurseWide(0)
	case "allocate":
		for {
			hoard = append(hoard, make([]byte, 1<<20))
		}
	case "print":
		for {
			fmt.Print(argument)
		}
	case "panic":
		panic(argument)
	case "exit":
		os.Exit(3)
	case "wild-address":
		rawOutput(0xffff_fff0, 0x100)
	case "wrong-size":
		rawRead(unsafe.Pointer(new([8]byte)), 8)
	}
}

func recurse(depth int) int {
	return recurse(depth+1) + 1
}

func recurseWide(depth int) int {
	var frame [512]int
	frame[depth%len(frame)] = depth
	return recurseWide(depth+1) + frame[(depth+1)%len(frame)]
}

func number(text []byte) int {
	n, _ := strconv.Atoi(string(text))
	return n
}
