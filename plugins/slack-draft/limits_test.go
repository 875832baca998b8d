package main

import (
	"fmt"
	"strings"
	"testing"

	standin "github.com/skillhost/skillhost/internal/standin/slack"
)

func TestLimits(t *testing.T) {
	t.Parallel()
	o := furnish(t, settings)
	o.run("profile", "examples", "add", strings.Repeat("é", maxProfileValue)).Expect(0)
	const numbers = `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %d) `
	o.alter(fmt.Sprintf(numbers+`INSERT INTO profile (field, value) SELECT field, i FROM profile, n`, maxProfileValues-2))
	o.run("profile", "examples", "add", "the last").Expect(0)
	o.run("profile", "examples", "add", "one more").Expect(2, "100 values")

	link := standin.Permalink(o.seed(standin.General, "hello"))
	o.run("inbox", "draft", link, "--note="+strings.Repeat("é", maxWish+1)).Expect(2, "2000 characters")
	o.run("inbox", "draft", link, "--note="+strings.Repeat("é", maxWish)).Expect(0)

	o.alter(fmt.Sprintf(numbers+`INSERT INTO watches SELECT i, 'C1', i, '', '', '', '' FROM n`, maxWatches-1))
	o.run("watch", link).Expect(0)
	o.run("watch", standin.Permalink(o.seed(standin.General, "one more"))).Expect(3, "500 threads")
}
