package wire

// Kind says what a frame holds.
type Kind byte

// The kinds of frame.
const (
	// Body follows the JSON frame of every message.
	Body Kind = iota + 1

	// From the host.
	Start     // a Job; the body of a compile job is the module
	Invoke    // a Call; the body is its input
	Reply     // the answer to Request
	HTTPReply // an HTTPResponse

	// From the worker.
	Done    // a Result, which ends a Job or a Call; the body is the output
	Request // the guest's request to the host
	HTTP    // an HTTPRequest
	Print   // what the guest wrote to stdout or stderr
	Sleep   // the length of a sleep that begins, in nanoseconds, as a varint
	Attempt // one of the ways out

	endOfKinds
)

// The ways out that an Attempt frame can name.
const (
	File        = "file"
	Socket      = "socket"
	Environment = "environment"
)

// Message is what travels as JSON.
type Message interface {
	Job | Call | Result | HTTPRequest | HTTPResponse
}

// Version goes up with each change of a frame, a message or the cache's files.
const Version = 1

// Job tells a new process what it is for.
type Job struct {
	// Compile asks it to fill Dir and exit. Otherwise it loads Dir and serves calls.
	Compile     bool
	Dir         string
	MemoryBytes int64
	// Build is the host's engine.Build. A process with another one refuses the job.
	Build string
}

// Call asks for one export to be run.
type Call struct {
	Export string
	Plain  bool              `json:",omitempty"`
	Config map[string]string `json:",omitempty"`
}

// Failure says how a job or a call went wrong. It is empty after success.
type Failure string

// The failures.
const (
	Failed        Failure = "failed"   // an orderly error
	Trapped       Failure = "trapped"  // a trap, or an exit with a status
	Exhausted     Failure = "memory"   // linear memory was refused
	Oversized     Failure = "size"     // the guest passed more than MaxPayload
	MissingImport Failure = "import"   // Detail is the name, Module its module
	MissingExport Failure = "export"   // the call named no exported function
	Unconfined    Failure = "confined" // the second wall could not be raised
)

// Result ends a job or a call.
type Result struct {
	Failure Failure `json:",omitempty"`
	Detail  string  `json:",omitempty"`
	Module  string  `json:",omitempty"`
	Status  uint32  `json:",omitempty"` // what the export returned
	Spent   bool    `json:",omitempty"` // the instance must not be called again
}

// HTTPRequest is a request through Extism's built-in http_request.
type HTTPRequest struct {
	Method  string
	URL     string
	Headers map[string]string
	Body    []byte `json:"-"`
}

// HTTPResponse is the host's answer to an HTTPRequest.
type HTTPResponse struct {
	Status  int
	Headers map[string]string
	Body    []byte `json:"-"`
}
