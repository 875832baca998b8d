package webhook

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"github.com/gofrs/flock"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/internal/secret"
	"github.com/skillhost/skillhost/policy/kinds"
	"github.com/skillhost/skillhost/sdk/abi"
)

const postTimeout = 10 * time.Second

// poster follows no redirect and uses no proxy: a notice goes where the owner said, or waits.
var poster = sync.OnceValue(func() *http.Client {
	return &http.Client{
		Transport: &http.Transport{IdleConnTimeout: time.Minute}, Timeout: postTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
})

func (s *Service) post(ctx context.Context, id string, body []byte) error {
	signer, err := s.signer()
	if err != nil {
		return err
	}
	now := time.Now()
	signature, err := signer.Sign(id, now, body)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.settings.URL, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set(standardwebhooks.HeaderWebhookID, id)
	request.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	request.Header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	response, err := poster().Do(request)
	if err != nil {
		// Unwrapping drops the URL, whose path is often a secret.
		return abi.Errorf(abi.Unreachable, "the receiver cannot be reached: %v", errors.Unwrap(err))
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, 4096) // lets the connection be used again
	if response.StatusCode/100 != 2 {
		return abi.Errorf(abi.Unreachable, "the receiver answered %d", response.StatusCode)
	}
	return nil
}

func (s *Service) ownSecretPath() string { return filepath.Join(s.env.Dir(), "secret") }

func (s *Service) secretRef() kinds.Secret {
	if s.settings.Secret != "" {
		return s.settings.Secret
	}
	return kinds.Secret("file:" + s.ownSecretPath())
}

// signer reads the secret each time, so that it can be rotated.
func (s *Service) signer() (*standardwebhooks.Webhook, error) {
	value, err := secret.Read(s.secretRef(), s.env.ConfigDir)
	if s.settings.Secret == "" && errors.Is(err, fs.ErrNotExist) {
		if err = s.makeSecret(); err == nil {
			value, err = secret.Read(s.secretRef(), s.env.ConfigDir)
		}
	}
	if err != nil {
		return nil, err
	}
	signer, err := standardwebhooks.NewWebhook(value)
	if err != nil {
		return nil, abi.Errorf(abi.Usage, `the secret of %s must be "whsec_" and then base64`, s.env.Name).
			WithHint("remove secret from [services.%s] to have one made", s.env.Name)
	}
	return signer, nil
}

func (s *Service) makeSecret() error {
	if err := home.Make(s.env.Dir()); err != nil {
		return err
	}
	turn := flock.New(s.ownSecretPath() + ".lock")
	if err := turn.Lock(); err != nil {
		return err
	}
	defer turn.Close()
	if _, err := os.Stat(s.ownSecretPath()); err == nil {
		return nil
	}
	key := make([]byte, 32)
	_, _ = rand.Read(key) // it never fails
	return home.WriteFile(s.ownSecretPath(), []byte("whsec_"+base64.StdEncoding.EncodeToString(key)+"\n"))
}
