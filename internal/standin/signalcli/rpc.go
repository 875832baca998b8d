package signalcli

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
)

const (
	codeUser           = -1
	codeUntrusted      = -4
	codeRateLimit      = -5
	codeCaptcha        = -6
	codeParse          = -32700
	codeInvalidRequest = -32600
	codeNoMethod       = -32601
	codeInvalidParams  = -32602
	codeInternal       = -32603
)

// object is a JSON object of an answer. The daemon writes null for most absent
// values, which maps express more briefly than structs of pointers.
type object = map[string]any

type rpcError struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
	Data    object `json:"data"`
}

func userError(message string) *rpcError { return &rpcError{Code: codeUser, Message: message} }

// javaError is an exception that escaped from a command.
func javaError(message, class string) *rpcError {
	return &rpcError{Code: codeInternal, Message: message + " (" + class + ")"}
}

type request struct {
	Version string          `json:"jsonrpc"`
	Method  string          `json:"method"`
	Params  json.RawMessage `json:"params"`
	ID      json.RawMessage `json:"id"`
}

type response struct {
	Version string          `json:"jsonrpc"`
	Result  any             `json:"result,omitempty"`
	Error   *rpcError       `json:"error,omitempty"`
	ID      json.RawMessage `json:"id"`
}

func failure(id json.RawMessage, code int, message string) *response {
	return &response{Version: "2.0", Error: &rpcError{Code: code, Message: message}, ID: id}
}

func (d *Daemon) serveRPC(w http.ResponseWriter, r *http.Request) {
	if !strings.HasPrefix(r.Header.Get("Content-Type"), "application/json") {
		w.WriteHeader(http.StatusUnsupportedMediaType)
		return
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	d.busy.start()
	answer, fault := d.answerBody(bytes.TrimSpace(body))
	encoded := mustJSON(answer)
	d.busy.stop()
	if answer == nil {
		w.WriteHeader(http.StatusCreated)
		return
	}
	fault.write(w, r, encoded)
}

// answerBody returns nil for a notification.
func (d *Daemon) answerBody(body []byte) (any, Fault) {
	var batch []json.RawMessage
	switch {
	case len(body) == 0:
		return failure(nil, codeInvalidRequest, "unexpected type: MISSING"), noFault
	case !json.Valid(body):
		return failure(nil, codeParse, "Unexpected end-of-input"), noFault
	case json.Unmarshal(body, &batch) == nil:
		answers := []*response{}
		for _, item := range batch {
			if answer, _ := d.answer(item); answer != nil {
				answers = append(answers, answer)
			}
		}
		slices.Reverse(answers) // the daemon runs items concurrently, so their order means nothing
		return answers, noFault
	}
	if answer, fault := d.answer(body); answer != nil {
		return answer, fault
	}
	return nil, noFault
}

func (d *Daemon) answer(raw json.RawMessage) (*response, Fault) {
	var req request
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&req); err != nil {
		return failure(req.ID, codeInvalidRequest, "Unrecognized field: "+err.Error()), noFault
	}
	p, err := parseParams(req.Params)
	if err != nil {
		return failure(req.ID, codeInvalidRequest, err.Error()), noFault
	}

	d.mu.Lock()
	answer := &response{Version: "2.0", ID: req.ID}
	fault := d.takeFault(req.Method)
	before := len(d.deliveries)
	if fault != Refuse {
		answer.Result, answer.Error = d.dispatch(req.Method, p)
	}
	d.calls = append(d.calls, Call{Method: req.Method, Params: req.Params, Ignored: p.unread()})
	delivered := slices.Clone(d.deliveries[before:])
	d.mu.Unlock()

	if d.options.OnDelivery != nil {
		for _, delivery := range delivered {
			d.options.OnDelivery(delivery)
		}
	}
	if req.ID == nil {
		return nil, noFault
	}
	if replaced := fault.rpcError(); replaced != nil {
		answer.Error = replaced
	}
	if answer.Error != nil {
		answer.Result = nil
	}
	return answer, fault
}

func (d *Daemon) dispatch(method string, p *params) (any, *rpcError) {
	account, accounts := p.text("account"), d.options.Accounts
	run := d.method(method)
	switch {
	case method == "version":
		return object{"version": "0.14.6"}, nil
	case method == "listAccounts" && accounts != nil:
		return mapped(accounts, func(number string) object { return object{"number": number} }), nil
	case run == nil:
		return nil, &rpcError{Code: codeNoMethod, Message: "Method not implemented"}
	case accounts != nil && account == "" && len(accounts) != 1:
		return nil, &rpcError{Code: codeInvalidParams, Message: "Method requires valid account parameter"}
	case accounts != nil && account != "" && !slices.Contains(accounts, account):
		return nil, &rpcError{Code: codeInvalidParams, Message: "Specified account does not exist"}
	}
	result, err := run(p)
	if p.err != nil {
		return nil, p.err
	}
	return result, err
}

func mustJSON(value any) []byte {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(err) // only the stand-in's own values get here
	}
	return encoded
}

// mapped never returns nil, so that an empty list is written as [].
func mapped[T, Listed any](items []T, convert func(T) Listed) []Listed {
	objects := make([]Listed, len(items))
	for i, item := range items {
		objects[i] = convert(item)
	}
	return objects
}

func orNull(text string) any {
	if text == "" {
		return nil
	}
	return text
}
