package s3

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/quern-mr/quern/internal/s3test"
)

// roleServer stands in for the metadata service, a container's agent and STS.
func roleServer(t *testing.T, asked *atomic.Bool) string {
	const keys = `{"Code":"Success","AccessKeyId":%q,"SecretAccessKey":"s","Token":"t","Expiration":"2100-01-01T00:00:00Z"}`
	answers := map[string]string{
		"/latest/api/token":                               "token",
		"/latest/meta-data/iam/security-credentials/":     "role",
		"/latest/meta-data/iam/security-credentials/role": fmt.Sprintf(keys, "machine"),
		"/container": fmt.Sprintf(keys, "container"),
		"/sts": `<AssumeRoleWithWebIdentityResponse xmlns="https://sts.amazonaws.com/doc/2011-06-15/"><AssumeRoleWithWebIdentityResult>
			<Credentials><AccessKeyId>pod</AccessKeyId><SecretAccessKey>s</SecretAccessKey><Expiration>2100-01-01T00:00:00Z</Expiration></Credentials>
			</AssumeRoleWithWebIdentityResult></AssumeRoleWithWebIdentityResponse>`,
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked.Store(true)
		if answer, ok := answers[r.URL.Path]; !ok {
			http.NotFound(w, r)
		} else if _, err := fmt.Fprint(w, answer); err != nil {
			t.Error(err)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestCredentials(t *testing.T) {
	file := filepath.Join(t.TempDir(), "credentials")
	must(t, os.WriteFile(file, []byte("[default]\naws_access_key_id=usual\naws_secret_access_key=s\n[work]\naws_access_key_id=other\naws_secret_access_key=s\n"), 0o600))
	for _, c := range []struct {
		settings, signer, failure string
		asksRole                  bool
	}{
		{settings: "ACCESS_KEY_ID=env SECRET_ACCESS_KEY=s SHARED_CREDENTIALS_FILE=$FILE", signer: "env"},
		{settings: "ACCESS_KEY_ID=env", failure: "set both"},
		{settings: "SHARED_CREDENTIALS_FILE=$FILE", signer: "usual"},
		{settings: "SHARED_CREDENTIALS_FILE=$FILE PROFILE=work", signer: "other"},
		{settings: "SHARED_CREDENTIALS_FILE=$FILE PROFILE=absent", failure: `the profile "absent" gives no keys`},
		{settings: "WEB_IDENTITY_TOKEN_FILE=$FILE ROLE_ARN=arn ENDPOINT_URL_STS=$MOCK/sts", signer: "pod", asksRole: true},
		{settings: "CONTAINER_CREDENTIALS_FULL_URI=$MOCK/container", signer: "container", asksRole: true},
		{settings: "EC2_METADATA_DISABLED=false", signer: "machine", asksRole: true},
		{settings: "EC2_METADATA_DISABLED=false EC2_METADATA_SERVICE_ENDPOINT=$MOCK/none", failure: "the machine's role: 404", asksRole: true},
		{settings: "EC2_METADATA_DISABLED=TRUE", failure: "found no credentials"},
	} {
		t.Run(c.settings, func(t *testing.T) {
			var asked atomic.Bool
			b, mock := s3test.Fake(t), roleServer(t, &asked)
			for setting := range strings.FieldsSeq("ACCESS_KEY_ID= SECRET_ACCESS_KEY= EC2_METADATA_SERVICE_ENDPOINT=$MOCK " + c.settings) {
				name, value, _ := strings.Cut(setting, "=")
				t.Setenv("AWS_"+name, strings.NewReplacer("$FILE", file, "$MOCK", mock).Replace(value))
			}
			b.Inject(func(r *http.Request) s3test.Fault {
				if !strings.Contains(r.Header.Get("Authorization"), "Credential="+c.signer+"/") {
					return s3test.Denied
				}
				return s3test.None
			})
			if _, err := newStore().Lstat(b.URL("")); c.failure == "" {
				must(t, err)
			} else {
				wantError(t, err, c.failure)
			}
			if asked.Load() != c.asksRole {
				t.Errorf("asked for a role: %v", asked.Load())
			}
		})
	}
}
