//go:build unix

package audit

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
)

const recordsPerRun = 50

// TestMain also plays the other processes that share a log.
func TestMain(m *testing.M) {
	role := os.Getenv("AUDIT_TEST_ROLE")
	if role == "" {
		os.Exit(m.Run())
	}
	l := must(Open(os.Args[1]))
	l.segmentSize = 16 << 10
	switch role {
	case "run":
		appendMany(l, recordsPerRun-1)
		check(l.AppendDurable(Record{Effect: "send"}))
	case "stall":
		stallMidRecord(l)
	case "full":
		fillTheDisk(l)
	}
}

// stallMidRecord holds the lock with half a record written, until it is killed.
func stallMidRecord(l *Log) {
	check(l.write(func(w *writer) error {
		file := must(os.OpenFile(l.path(w.head.Segment, recordsExt), os.O_WRONLY|os.O_APPEND, 0))
		must(file.WriteString(`{"v":1,"seq":`))
		fmt.Println("stalled")
		_, err := os.Stdin.Read(make([]byte, 1))
		return err
	}))
}

// fillTheDisk prints how many records fitted under a file size limit.
func fillTheDisk(l *Log) {
	check(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1000, Max: 1000}))
	fitted := 0
	for l.AppendDurable(Record{Skill: "notes"}) == nil {
		fitted++
	}
	fmt.Print(fitted)
}

func process(t *testing.T, role, dir string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), os.Args[0], dir)
	cmd.Env = append(os.Environ(), "AUDIT_TEST_ROLE="+role)
	cmd.Stderr = os.Stderr
	return cmd
}

func TestManyProcessesAndOneKilledMidWriteLeaveOneChain(t *testing.T) {
	const runs, serverGoroutines = 20, 4
	dir := t.TempDir()
	var group sync.WaitGroup
	for range runs { // these also race to create the key
		group.Go(func() {
			if err := process(t, "run", dir).Run(); err != nil {
				t.Error(err)
			}
		})
	}
	server := must(Open(dir))
	for range serverGoroutines {
		group.Go(func() { appendMany(server, recordsPerRun) })
	}
	group.Go(func() {
		if v := must(server.Verify()); !v.OK() {
			t.Errorf("while others append: %+v", v)
		}
	})

	victim := process(t, "stall", dir)
	must(victim.StdinPipe())
	output := bufio.NewReader(must(victim.StdoutPipe()))
	check(victim.Start())
	must(output.ReadString('\n'))
	check(victim.Process.Kill())
	_ = victim.Wait()
	group.Wait()
	appendMany(server, 1)

	const noticeAndLast = 2
	v := wantWhole(t, server, (runs+serverGoroutines)*recordsPerRun+noticeAndLast)
	wantFinding(t, v.Notes, "a writer crashed 13 bytes into")
	if torn := must(os.ReadFile(server.path(v.Notes[0].From, tornExt))); string(torn) != `{"v":1,"seq":` {
		t.Errorf("kept %q of the torn record", torn)
	}
}

func TestTailCutAfterAnotherProcessWroteIt(t *testing.T) {
	dir := t.TempDir()
	check(process(t, "run", dir).Run())
	l := must(Open(dir))
	rewrite(l, func(lines []string) []string { return lines[:len(lines)-3] })
	wantFinding(t, must(l.Verify()).Problems, "the log ends at record 47, but its head is at record 50")
	check(process(t, "run", dir).Run())
	wantFinding(t, must(l.Verify()).Problems, "records 48 to 50 are missing")
}

func TestFullDiskFailsTheAppendAndLeavesNoDamage(t *testing.T) {
	dir := t.TempDir()
	var fitted int
	must(fmt.Fscan(strings.NewReader(string(must(process(t, "full", dir).Output()))), &fitted))
	l := must(Open(dir))
	appendMany(l, 1)
	if v := wantWhole(t, l, fitted+1); fitted == 0 || len(v.Notes) > 0 {
		t.Errorf("%d records fitted: %+v", fitted, v)
	}
}
