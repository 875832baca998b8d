package main

import "github.com/tidwall/gjson"

// object is a JSON object, scanned once. Events are read with gjson because
// encoding/json is too slow inside Wasm, and fails whole on one odd value.
type object []member

type member struct {
	key   string
	value gjson.Result
}

func objectOf(value gjson.Result) object {
	if !value.IsObject() {
		return nil
	}
	o := make(object, 0, 10)
	value.ForEach(func(key, value gjson.Result) bool {
		o = append(o, member{key.Str, value})
		return true
	})
	return o
}

func (o object) get(key string) gjson.Result {
	for i := range o {
		if o[i].key == key {
			return o[i].value
		}
	}
	return gjson.Result{}
}

func (o object) child(key string) object { return objectOf(o.get(key)) }
func (o object) text(key string) string  { return o.get(key).Str }
func (o object) number(key string) int64 { return o.get(key).Int() }
func (o object) flag(key string) bool    { return o.get(key).Type == gjson.True }

func (o object) children(key string) []object {
	var all []object
	for _, item := range o.get(key).Array() {
		all = append(all, objectOf(item))
	}
	return all
}
