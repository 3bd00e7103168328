package s3

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/minio/minio-go/v7/pkg/credentials"
)

var errNoCredentials = errors.New("found no credentials; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE")

// findCredentials looks in the environment, the profile, and the pod's or the machine's role.
// The library's own chain would hide their errors, and ask the metadata service when told not to.
func findCredentials() (*credentials.Credentials, error) {
	if id, secret := isSet("AWS_ACCESS_KEY_ID"), isSet("AWS_SECRET_ACCESS_KEY"); id && secret {
		return credentials.NewEnvAWS(), nil
	} else if id || secret {
		return nil, errors.New("set both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or neither")
	}

	missing := errNoCredentials
	profile := credentials.NewFileAWSCredentials("", "")
	switch keys, err := profile.GetWithContext(nil); {
	case err == nil && keys.AccessKeyID != "":
		return profile, nil
	case isSet("AWS_PROFILE"): // another identity than the one asked for would be worse than none
		return nil, errors.Join(fmt.Errorf("the profile %q gives no keys", os.Getenv("AWS_PROFILE")), err)
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		missing = fmt.Errorf("%w (the default profile: %s)", missing, err.Error())
	}

	switch {
	case isSet("AWS_WEB_IDENTITY_TOKEN_FILE"):
		return role(os.Getenv("AWS_ENDPOINT_URL_STS"), http.DefaultTransport, silence), nil
	case isSet("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI") || isSet("AWS_CONTAINER_CREDENTIALS_FULL_URI"):
		return role("", &http.Transport{}, silence), nil
	case strings.EqualFold(os.Getenv("AWS_EC2_METADATA_DISABLED"), "true"):
		return nil, missing
	}
	// Outside a cloud nothing answers, so the wait is short.
	machine := role(strings.TrimSuffix(os.Getenv("AWS_EC2_METADATA_SERVICE_ENDPOINT"), "/"), &http.Transport{}, 2*time.Second)
	if _, err := machine.GetWithContext(nil); err != nil {
		return nil, fmt.Errorf("%w (the machine's role: %s)", missing, err.Error())
	}
	return machine, nil
}

// role returns keys that are fetched anew before they expire.
func role(endpoint string, transport http.RoundTripper, timeout time.Duration) *credentials.Credentials {
	return credentials.New(&credentials.IAM{Endpoint: endpoint, Client: &http.Client{Transport: transport, Timeout: timeout}})
}

func isSet(variable string) bool { return os.Getenv(variable) != "" }
