//go:build wasip1 && v2

package main

type request struct {
	Request toolCall
	Context struct{ ID string }
}

func read() request {
	var in request
	if input(&in); in.Context.ID == "" {
		panic("the context is missing")
	}
	return in
}

//go:wasmexport list_tools
func listTools() int32 {
	read()
	return list()
}

//go:wasmexport call_tool
func callTool() int32 { return answer(read().Request) }
