package stillframe

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"net"
	"net/url"
	"os"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
)

// WithPassword is an option of Dial that logs in as a user. Like WithToken, it
// needs TLS unless the server is on loopback.
func WithPassword(user, password string) grpc.DialOption {
	return grpc.WithPerRPCCredentials(login("Basic " + base64.StdEncoding.EncodeToString([]byte(user+":"+password))))
}

// WithToken is an option of Dial that logs in with an OIDC bearer token.
// Sessions go on after the token has expired.
func WithToken(token string) grpc.DialOption {
	return grpc.WithPerRPCCredentials(login("Bearer " + token))
}

// login is an authorization header. It is sent only with calls that have no session.
type login string

func (l login) GetRequestMetadata(ctx context.Context, uri ...string) (map[string]string, error) {
	if headers, _ := metadata.FromOutgoingContext(ctx); len(headers.Get(sessionHeader)) > 0 {
		return nil, nil
	}
	request, _ := credentials.RequestInfoFromContext(ctx)
	if credentials.CheckSecurityLevel(request.AuthInfo, credentials.PrivacyAndIntegrity) != nil && !isLoopback(uri[0]) {
		return nil, status.Error(codes.Unauthenticated, "a login would cross the network without TLS: use an address like grpc+tls://host:8815")
	}
	return map[string]string{"authorization": string(l)}, nil
}

func (login) RequireTransportSecurity() bool { return false }

func isLoopback(uri string) bool {
	address, err := url.Parse(uri)
	return err == nil && (address.Hostname() == "localhost" || net.ParseIP(address.Hostname()).IsLoopback())
}

// TLSFiles names PEM files. Each may be left out.
type TLSFiles struct {
	// CA holds the authorities to trust, in place of the system's.
	CA string
	// Cert and Key are a client certificate, which logs in the user that it names.
	Cert, Key string
}

// WithTLS returns an option of Dial that connects with TLS, whatever the address's scheme.
func WithTLS(files TLSFiles) (grpc.DialOption, error) {
	config := &tls.Config{}
	if files.CA != "" {
		authorities, err := os.ReadFile(files.CA)
		if err != nil {
			return nil, fmt.Errorf("read the CA file: %w", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, fmt.Errorf("the CA file %s holds no PEM certificate", files.CA)
		}
	}
	if files.Cert != "" || files.Key != "" {
		certificate, err := tls.LoadX509KeyPair(files.Cert, files.Key)
		if err != nil {
			return nil, fmt.Errorf("read the client certificate and its key: %w", err)
		}
		config.Certificates = []tls.Certificate{certificate}
	}
	return grpc.WithTransportCredentials(credentials.NewTLS(config)), nil
}
