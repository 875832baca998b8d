package store

import (
	"context"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/skillhost/skillhost/internal/limittest"
)

func TestFurtherConnectionsWait(t *testing.T) {
	limittest.Check(t, "Connections of one skill in one process: 8", "waiting for the store", 8, func(n int) (err error) {
		synctest.Test(t, func(t *testing.T) {
			p := newPool(filepath.Join(t.TempDir(), FileName))
			defer p.close()
			ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
			defer cancel()
			for range n {
				var c *conn
				if c, err = p.take(ctx); err == nil {
					defer p.give(c)
				}
			}
		})
		return err
	})
}
