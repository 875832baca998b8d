package signalcli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/skillhost/skillhost/internal/limittest"
	standin "github.com/skillhost/skillhost/internal/standin/signalcli"
	"github.com/skillhost/skillhost/sdk/abi"
	api "github.com/skillhost/skillhost/sdk/signalcli"
)

func (f *fixture) awaitEnvelopes(sink *memorySink, count int) {
	f.t.Helper()
	eventually(f.t, fmt.Sprint(count, " events"), func() bool { return len(sink.eventsOf(api.EnvelopeEvent)) >= count })
}

func TestOnlyFreshMessagesFromOthersStartAutomation(t *testing.T) {
	f, sink := newFixture(t, standin.Options{}), new(memorySink)
	f.serve(sink)
	messages := []standin.Message{
		{From: standin.Me, To: standin.Bob, Text: "own"},
		{From: standin.Me, To: standin.Me, Text: "note"},
		{From: standin.Alice, Text: "backlog", Timestamp: time.Now().Add(-time.Hour).UnixMilli()},
		{From: standin.Alice, Reaction: &standin.Reaction{Emoji: "👍", Author: standin.Me, Timestamp: someTime}},
		{From: standin.Carol, Group: standin.Hiking, Text: "fresh"},
	}
	f.daemon.Push([]byte("not JSON"))
	for _, message := range messages {
		f.daemon.Receive(message)
	}
	f.awaitEnvelopes(sink, len(messages))

	chats := [][]string{{standin.Bob.UUID, standin.Bob.Number}, {standin.Me.UUID, standin.Me.Number},
		{standin.Alice.UUID, standin.Alice.Number}, {standin.Alice.UUID, standin.Alice.Number}, {standin.Hiking.ID}}
	for i, event := range sink.eventsOf(api.EnvelopeEvent) {
		if !event.Passive || !slices.Equal(event.Chat, chats[i]) {
			t.Errorf("envelope %d: passive %v, chat %v", i, event.Passive, event.Chat)
		}
	}
	automation := sink.eventsOf(api.MessageEvent)
	var got api.Incoming
	if len(automation) != 1 || json.Unmarshal(automation[0].Data, &got) != nil ||
		got.Text != "fresh" || got.Chat != standin.Hiking.ID || got.Sender != standin.Carol.UUID || automation[0].Key == "" {
		t.Errorf("got %d events, the first %+v", len(automation), got)
	}
}

func TestAQuietStreamStaysAndASilentOneEnds(t *testing.T) {
	const keepAlives, pause = 20, 15 * time.Second
	f := newFixture(t, standin.Options{})
	synctest.Test(t, func(t *testing.T) {
		f.client.Transport = limittest.Serve(t, &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			for range keepAlives {
				time.Sleep(pause)
				fmt.Fprint(w, ":\n")
				_ = http.NewResponseController(w).Flush()
			}
			<-r.Context().Done()
		})})
		started := time.Now()
		wantError(t, f.listen(t.Context(), daemonInfo{}, "", new(memorySink), nil), abi.Unreachable, "no keep-alive")
		if lasted := time.Since(started); lasted != keepAlives*pause+f.waits.silence {
			t.Errorf("the stream ended after %v", lasted)
		}
	})
}

func TestAStreamWithLateHeadersCountsAsConnected(t *testing.T) {
	f, sink := newFixture(t, standin.Options{LateHeaders: true, KeepAlive: time.Hour}), new(memorySink)
	f.serve(sink)
	eventually(t, "the status", sink.isConnected)
}

func TestAReconnectResumesAfterTheLastStoredEvent(t *testing.T) {
	f, sink := newFixture(t, standin.Options{EventIDs: true, ReceiveOnStart: true}), new(memorySink)
	ended := f.serve(sink)
	eventually(t, "the stream", func() bool { return f.daemon.Streams() == 1 })
	f.daemon.Receive(standin.Message{From: standin.Alice, Text: "before"})
	f.awaitEnvelopes(sink, 1)
	f.daemon.DropStreams()
	wantError(t, <-ended, abi.Unreachable)

	f.daemon.Receive(standin.Message{From: standin.Alice, Text: "between"})
	f.serve(sink)
	f.awaitEnvelopes(sink, 2)
	if got := sink.eventsOf(api.EnvelopeEvent); len(got) != 2 || !bytes.Contains(got[1].Data, []byte("between")) {
		t.Errorf("got %v", got)
	}
	if ids := f.daemon.Connections(); ids[0] != noEventYet || !strings.HasSuffix(ids[1], "-1") {
		t.Errorf("Last-Event-ID was %q", ids)
	}
	if !alreadySeen("7-9", "7-10") || alreadySeen("7-10", "7-9") || alreadySeen("8-1", "7-9") || alreadySeen("", "") {
		t.Error("ids are compared wrongly")
	}
}

func TestABurstOutlastsASpoolFailureInOrder(t *testing.T) {
	f, sink := newFixture(t, standin.Options{}), &memorySink{failures: 1}
	var burst [][]byte
	for i := range int64(2*maxBatch + 1) {
		burst = append(burst, standin.Message{From: standin.Bob, Text: "x", Timestamp: someTime + i}.Event())
	}
	f.daemon.Push(burst...)
	f.serve(sink)
	f.awaitEnvelopes(sink, len(burst))
	for i, event := range sink.eventsOf(api.EnvelopeEvent) {
		if !bytes.Equal(event.Data, burst[i]) {
			t.Fatalf("event %d is %s", i, event.Data)
		}
	}
}

func TestFrames(t *testing.T) {
	var got []frame
	_ = readFrames(strings.NewReader(":\nid:1-1\nevent:receive\ndata:{}\n\n:\n:\ndata: [\r\ndata: ]\r\n\r\ndata:cut off\n"), func(f frame) { got = append(got, f) })
	if want := []frame{{"1-1", "receive", []byte("{}")}, {"", "", []byte("[\n]")}}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %q", got)
	}
}

// FuzzEventStream checks that how a stream is cut into reads changes nothing, and that each event is one line of JSON.
func FuzzEventStream(f *testing.F) {
	thumb := &standin.Reaction{Emoji: "👍", Author: standin.Me, Timestamp: someTime}
	for _, m := range []standin.Message{{From: standin.Alice, Group: standin.Hiking, Text: "hi"}, {From: standin.Me, To: standin.Me, Reaction: thumb}} {
		f.Add(fmt.Appendf(nil, ":\nid:1-1\nevent:receive\ndata:%s\n\n", m.Event()))
	}
	f.Add([]byte("data: {\r\ndata: \"envelope\":7}\r\n\r\ndata:cut"))
	f.Fuzz(func(t *testing.T, stream []byte) {
		var whole, trickled []frame
		_ = readFrames(bytes.NewReader(stream), func(f frame) { whole = append(whole, f) })
		_ = readFrames(iotest.OneByteReader(bytes.NewReader(stream)), func(f frame) { trickled = append(trickled, f) })
		if !reflect.DeepEqual(whole, trickled) {
			t.Fatalf("%q and %q differ", whole, trickled)
		}
		for _, frame := range whole {
			a, err := parseArrival(frame.data)
			if err != nil {
				continue
			}
			if data := a.envelopeEvent().Data; !json.Valid(data) || bytes.Contains(data, []byte("\n")) {
				t.Fatalf("spooled %q", data)
			}
			_, isMessage := a.messageEvent(a.owner(), time.UnixMilli(0))
			if _, isAnswer := a.answer(); isAnswer && isMessage {
				t.Fatalf("the owner's answer starts automation: %q", frame.data)
			}
		}
	})
}
