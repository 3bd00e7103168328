// Package s3 is a store of objects, at paths such as s3://bucket/key. It makes them look like
// files in folders, and hides the failures that a second try would cure.
package s3

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/s3utils"

	"github.com/quern-mr/quern/internal/store"
)

// A Store reaches the server that the environment names.
type Store struct {
	// Patience is how long a request is tried again.
	Patience time.Duration
	// Term is how long a lock lasts unless it is renewed.
	Term time.Duration

	notice    func(string)
	connect   func() (*client, error)
	answering atomic.Bool // the server has been heard from, and no request has been given up since
	lease     atomic.Pointer[lease]
}

// New does no work, so a job without objects pays nothing. The store calls notice when it has to wait.
func New(notice func(string)) *Store {
	return &Store{Patience: time.Minute, Term: 15 * time.Second, notice: notice, connect: sync.OnceValues(connect)}
}

// Sync implements store.Store. What a server has accepted is durable.
func (*Store) Sync(string) error { return nil }

type client struct {
	*minio.Core
	// anonymous says why there are no credentials, if there are none.
	anonymous error
}

func connect() (*client, error) {
	endpoint, err := url.Parse(cmp.Or(os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"), "https://s3.amazonaws.com"))
	if err != nil || endpoint.Scheme != "http" && endpoint.Scheme != "https" || endpoint.Host == "" || strings.Trim(endpoint.Path, "/") != "" {
		return nil, errors.New("AWS_ENDPOINT_URL must have the form https://HOST or http://HOST:PORT") // its text may hold a password
	}
	c := &client{}
	keys, err := findCredentials()
	if errors.Is(err, errNoCredentials) {
		c.anonymous = err // which will do for a public bucket
	} else if err != nil {
		return nil, err
	}
	c.Core, err = minio.NewCore(endpoint.Host, &minio.Options{
		Creds:  keys,
		Secure: endpoint.Scheme == "https",
		Region: cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION")),
		// Its own retries last a few seconds, and do not cover an answer that breaks off.
		MaxRetries: 1,
		Transport: &http.Transport{
			Proxy: http.ProxyFromEnvironment, DialContext: dial, MaxIdleConnsPerHost: 32,
			DisableCompression: true, // or an object with Content-Encoding: gzip would arrive unpacked
		},
	})
	return c, err
}

func dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: 10 * time.Second}).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return watchedConn{conn}, nil
}

// A watchedConn fails once nothing has moved either way for some time, however long its transfer is.
type watchedConn struct{ net.Conn }

const silence = 45 * time.Second

func (c watchedConn) Read(p []byte) (int, error) {
	if err := c.SetDeadline(time.Now().Add(silence)); err != nil {
		return 0, err
	}
	return c.Conn.Read(p)
}

func (c watchedConn) Write(p []byte) (int, error) {
	if err := c.SetDeadline(time.Now().Add(silence)); err != nil {
		return 0, err
	}
	return c.Conn.Write(p)
}

// An address is a URL taken apart. Nothing in it is escaped or cleaned.
type address struct{ bucket, key string }

func locate(url string) address {
	bucket, key, _ := strings.Cut(strings.TrimPrefix(url, store.Scheme), "/")
	return address{bucket, key}
}

func (a address) String() string { return store.Scheme + a.bucket + "/" + a.key }

func (a address) check() error {
	return cmp.Or(s3utils.CheckValidBucketName(a.bucket), s3utils.CheckValidObjectNamePrefix(a.key))
}

// folder returns the address that those of all objects inside a folder start with.
func (a address) folder() address {
	if a.key != "" && !strings.HasSuffix(a.key, "/") {
		a.key += "/"
	}
	return a
}
