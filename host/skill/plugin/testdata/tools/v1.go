//go:build wasip1 && !v2

package main

//go:wasmexport describe
func describe() int32 { return list() }

//go:wasmexport call
func call() int32 {
	var in struct{ Params toolCall }
	input(&in)
	return answer(in.Params)
}
