package agent

import (
	"slices"
	"strconv"
	"strings"
	"testing"
)

const good = `{"draft":"On it {soon}","confidence":0.8,"assumptions":["a"],"sources":[],"needs_human_review":false}`

func TestParseFindsTheAnswer(t *testing.T) {
	for name, output := range map[string]string{
		"bare":            good,
		"BOM and CRLF":    "\uFEFF" + good + "\r\n",
		"fenced":          "Here you go:\n```json\n" + strings.ReplaceAll(good, ",", ",\n  ") + "\n```\n",
		"among logs":      `{"level":"info","sources":3}` + "\nloading {model} {\"half\n" + good + "\n" + `{"done":true}`,
		"after an echo":   `{"draft":"...","confidence":"0.0-1.0"}` + good,
		"the last of two": strings.Replace(good, "On it", "Old", 1) + "\n" + good,
		"quoted number":   strings.Replace(good, "0.8", `"0.8"`, 1),
		"claude":          `{"type":"result","result":"","structured_output":` + good + `}`,
		"claude as text":  `{"result":` + strconv.Quote(good) + `}`,
		"gemini":          "{\n" + `"response":` + strconv.Quote("```json\n"+good+"\n```") + "\n}",
	} {
		got, err := Parse([]byte(output))
		if err != nil || got.Draft != "On it {soon}" || got.Confidence != 0.8 || got.NeedsReview || len(got.Assumptions) != 1 {
			t.Errorf("%s: %+v, %v", name, got, err)
		}
	}
}

func TestParseNamesWhatIsWrong(t *testing.T) {
	for output, want := range map[string]string{
		" \n":                                   "printed nothing",
		"I cannot help":                         "I cannot help",
		`{"draft":" ","confidence":1}`:          "empty",
		`{"draft":"x"}`:                         "missing",
		`{"draft":"x","confidence":80}`:         "is 80",
		`{"draft":"x","confidence":"NaN"}`:      "NaN",
		`{"draft":"x","sources":"a"}`:           `"sources" holds a JSON string`,
		strings.Repeat(`{"a":`, 5000):           "no JSON object",
		`{"is_error":true,"result":"Sign in."}`: "Sign in.",
	} {
		if _, err := Parse([]byte(output)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: %v", output, err)
		}
	}
}

func TestHints(t *testing.T) {
	got := Hints("Hi! Sorry, the merger is on Friday, as far as anyone knows.", "- merger: Friday")
	want := []string{"The user shortened a draft.", "The user added bullet points to a draft.", "The user removed exclamation marks from a draft.",
		"The user removed a greeting from a draft.", "The user removed an apology from a draft."}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func FuzzAnswer(f *testing.F) {
	f.Add([]byte(`log {"a": {"draft":"hi","confidence":"0.5"} done`))
	f.Add([]byte(`{"result":"{\"draft\":\" x\",\"confidence\":1}"} {"draft":7}`))
	f.Fuzz(func(t *testing.T, output []byte) {
		answer, err := Parse(output)
		if inRange := answer.Confidence >= 0 && answer.Confidence <= 1; err == nil && (strings.TrimSpace(answer.Draft) == "" || !inRange) {
			t.Fatalf("%q gives %+v", output, answer)
		}
	})
}
