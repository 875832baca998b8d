;; A skill in WebAssembly's text format, with no kit. "add TEXT" keeps a note in
;; the skill's store. ./build assembles it and attaches manifest.json.
(module
  (import "skillhost" "input" (func $input (result i32)))
  (import "skillhost" "request" (func $request (param i32 i32) (result i32)))
  (import "skillhost" "read" (func $read (param i32 i32)))
  (import "skillhost" "output" (func $output (param i32 i32)))
  (memory (export "memory") 1)

  ;; A request to the store, up to the argument of its statement.
  (data (i32.const 0)
    "{\"service\": \"store\", \"op\": \"run\"}\n"
    "[{\"sql\": \"INSERT INTO notes (text) VALUES (? ->> 'text') RETURNING id, text\", \"shape\": \"row\", \"args\": [")
  ;; Messages from the host go here.
  (global $buffer i32 (i32.const 1024))

  ;; Copies the host's pending bytes to the buffer, with room for the rest of a request.
  (func $take (param $size i32)
    (local $missing i32)
    (local.set $missing (i32.sub (i32.add (i32.shr_u (local.get $size) (i32.const 16)) (i32.const 2)) (memory.size)))
    (if (i32.gt_s (local.get $missing) (i32.const 0))
      (then (drop (memory.grow (local.get $missing)))))
    (call $read (global.get $buffer) (local.get $size)))

  ;; Returns the address of the first such byte from $at on.
  (func $find (param $at i32) (param $byte i32) (result i32)
    (loop $next
      (if (i32.ne (i32.load8_u (local.get $at)) (local.get $byte))
        (then (local.set $at (i32.add (local.get $at) (i32.const 1))) (br $next))))
    (local.get $at))

  (func (export "skillhost_call") (result i32)
    (local $size i32) (local $end i32) (local $prefix i32) (local $start i32)
    (call $take (local.tee $size (call $input)))
    (local.set $end (i32.add (global.get $buffer) (local.get $size)))

    ;; There is one command, so the header line is not needed. Put the start of
    ;; the request right before the arguments, and "]}]" right after them.
    (local.set $prefix (call $find (i32.const 0) (i32.const 0)))
    (local.set $start (i32.sub
      (i32.add (call $find (global.get $buffer) (i32.const 10)) (i32.const 1))
      (local.get $prefix)))
    (memory.copy (local.get $start) (i32.const 0) (local.get $prefix))
    (i32.store (local.get $end) (i32.const 0x5d7d5d))
    (local.set $size (call $request (local.get $start)
      (i32.sub (i32.add (local.get $end) (i32.const 3)) (local.get $start))))

    ;; A reply has the same form as a result, so the row or the error passes on as it is.
    (call $take (local.get $size))
    (call $output (global.get $buffer) (local.get $size))
    (i32.const 0)))
