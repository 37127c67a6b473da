package notelith

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"math"
	"net"
	"os"
	"strconv"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"
)

const (
	defaultAddress  = "127.0.0.1:17461"
	defaultTimeout  = 60 * time.Second
	maxRequestBytes = 64 << 20
)

// Config says how to reach a store. The zero value reaches a server on this machine.
type Config struct {
	// Addresses are HOST:PORT or unix:PATH, and each may hold several with commas between. Calls go
	// to one until it is unavailable, and then to the next. The default is $NOTELITH_SERVER, else
	// 127.0.0.1:17461.
	Addresses []string

	// Token is the secret of an access token. The default is $NOTELITH_TOKEN.
	Token string
	// AllowCleartextToken lets the token leave this machine without TLS.
	AllowCleartextToken bool

	// TLS turns TLS on. An empty configuration trusts the system's authorities.
	TLS *tls.Config
	// CAFile names a PEM file of the only authorities to trust, and turns TLS on.
	CAFile string
	// CertFile and KeyFile name the PEM files of a client certificate, and turn TLS on.
	CertFile, KeyFile string

	// Source fills the empty source of a request.
	Source string
	// Actor names the caller in history.
	Actor string
	// Timeout bounds a call that is not a stream, retries included, if its context has no deadline.
	// Zero means 60 seconds, and a negative one means no bound.
	Timeout time.Duration
	// Consistency says how fresh a node must be to answer.
	Consistency Consistency
	// GatherReads says whether small reads travel together on one stream, which is much faster.
	GatherReads Gathering

	// DialOptions are applied after the client's own, for tracing and the like.
	DialOptions []grpc.DialOption
}

// Consistency says how fresh a node must be to answer.
type Consistency string

const (
	// ReadYourWrites, the default, asks for at least [Client.Revision].
	ReadYourWrites Consistency = ""
	// Fastest takes whatever the node has.
	Fastest Consistency = "fastest"
	// Newest asks for every write that any node has acknowledged.
	Newest Consistency = "newest"
)

// Gathering says whether small reads travel together on one stream.
type Gathering string

const (
	// GatherByDefault gathers unless there are DialOptions. Those may hold interceptors, credentials
	// or tracing that must see each read as a call.
	GatherByDefault Gathering = ""
	// GatherAlways gathers even with DialOptions, which then see the stream and not its reads.
	GatherAlways Gathering = "always"
	// GatherNever makes each read a plain call.
	GatherNever Gathering = "never"
)

func (c Config) gathers() (bool, error) {
	switch c.GatherReads {
	case GatherByDefault:
		return len(c.DialOptions) == 0, nil
	case GatherAlways, GatherNever:
		return c.GatherReads == GatherAlways, nil
	}
	return false, invalid("gather_reads", "GatherReads is %q, not %q or %q", c.GatherReads, GatherAlways, GatherNever)
}

type address struct {
	name, target string
	local        bool
}

func (c Config) addresses() ([]address, error) {
	list := cmp.Or(strings.Join(c.Addresses, ","), os.Getenv("NOTELITH_SERVER"), defaultAddress)
	var addresses []address
	for name := range strings.SplitSeq(list, ",") {
		parsed, err := parseAddress(strings.TrimSpace(name))
		if err != nil {
			return nil, err
		}
		addresses = append(addresses, parsed)
	}
	return addresses, nil
}

func parseAddress(name string) (address, error) {
	if strings.HasPrefix(name, "unix:") {
		return address{name: name, target: name, local: true}, nil
	}
	host, port, err := net.SplitHostPort(name)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	if err != nil || strings.ContainsAny(host, "/?#@ ") {
		return address{}, invalid("address", "the address %q is not HOST:PORT, such as %s", name, defaultAddress)
	}
	host = cmp.Or(host, "127.0.0.1")
	// With passthrough each attempt to connect looks the name up again, which finds a moved server.
	target := "passthrough:///" + net.JoinHostPort(strings.ReplaceAll(host, "%", "%25"), port)
	return address{name, target, net.ParseIP(host).IsLoopback() || strings.EqualFold(host, "localhost")}, nil
}

func (c Config) usesTLS() bool {
	return c.TLS != nil || c.CAFile != "" || c.CertFile != "" || c.KeyFile != ""
}

func (c Config) token(addresses []address) (string, error) {
	token := strings.TrimSpace(cmp.Or(c.Token, os.Getenv("NOTELITH_TOKEN")))
	if strings.ContainsFunc(token, func(r rune) bool { return r < ' ' || r > '~' }) {
		return "", invalid("token", "the token has a character that is not printable ASCII")
	}
	for _, address := range addresses {
		if token != "" && !address.local && !c.usesTLS() && !c.AllowCleartextToken {
			return "", invalid("token", "the token would go to %s in the clear: set TLS or AllowCleartextToken", address.name)
		}
	}
	return token, nil
}

func (c Config) credentials() (credentials.TransportCredentials, error) {
	if !c.usesTLS() {
		return insecure.NewCredentials(), nil
	}
	config := cmp.Or(c.TLS.Clone(), &tls.Config{})
	if c.CAFile != "" {
		pem, err := os.ReadFile(c.CAFile)
		if err != nil {
			return nil, invalid("ca_file", "cannot read CAFile: %w", err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, invalid("ca_file", "the CAFile %s holds no PEM certificate", c.CAFile)
		}
	}
	if (c.CertFile == "") != (c.KeyFile == "") {
		return nil, invalid("cert_file", "a client certificate needs both CertFile and KeyFile")
	}
	if c.CertFile != "" {
		pair, err := tls.LoadX509KeyPair(c.CertFile, c.KeyFile)
		if err != nil {
			return nil, invalid("cert_file", "cannot load the client certificate %s: %w", c.CertFile, err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return credentials.NewTLS(config), nil
}

func (c Config) dialOptions() ([]grpc.DialOption, error) {
	transport, err := c.credentials()
	if err != nil {
		return nil, err
	}
	return append([]grpc.DialOption{
		grpc.WithTransportCredentials(transport),
		grpc.WithDefaultCallOptions(grpc.MaxCallSendMsgSize(maxRequestBytes), grpc.MaxCallRecvMsgSize(math.MaxInt)),
		// By default gRPC waits up to two minutes to connect again, which would outlast our retries.
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff:           backoff.Config{BaseDelay: firstPause, Multiplier: 1.6, Jitter: 0.2, MaxDelay: time.Second},
			MinConnectTimeout: 10 * time.Second,
		}),
		// Without pings, a stream would wait for ever on a machine that has vanished.
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 30 * time.Second}),
	}, c.DialOptions...), nil
}

func invalid(field, format string, args ...any) *Error {
	cause := fmt.Errorf(format, args...)
	return &Error{
		Code:     codes.InvalidArgument,
		Message:  cause.Error(),
		Reason:   "INVALID_ARGUMENT",
		Metadata: map[string]string{"field": field},
		cause:    cause,
	}
}
