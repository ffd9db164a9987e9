// Package registry is all of the world outside that an engine's policies can
// see: a proxy that serves a suite's images, and refuses whatever else is asked.
package registry

import (
	"crypto/tls"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/proof-of-teeth/teeth/clusters/envtest"
	"github.com/proof-of-teeth/teeth/clusters/images"
)

// Gateway is the proxy. Go's clients go round it only for loopback.
type Gateway struct {
	// plain takes the proxy's requests, and secure those in a tunnel to a host with images.
	plain, secure net.Listener
	server        *http.Server
	authority     *authority
	trustFile     string
	egress        bool

	mu      sync.Mutex
	hosts   images.StandIns
	keys    images.Keys
	refused []string
}

// Open starts a gateway on loopback. With egress it hands on what it does not serve itself.
func Open(venue envtest.Venue, egress bool) (*Gateway, error) {
	folder, err := venue.Folder("gateway")
	if err != nil {
		return nil, err
	}
	g := &Gateway{egress: egress, keys: images.Keys{}, trustFile: filepath.Join(folder, "authority.pem")}
	if g.authority, err = newAuthority(); err != nil {
		return nil, err
	}
	if err := os.WriteFile(g.trustFile, g.authority.pem(), 0o600); err != nil {
		return nil, err
	}
	if g.plain, err = venue.Listen(); err != nil {
		return nil, err
	}
	if g.secure, err = tls.Listen("tcp", "127.0.0.1:0", &tls.Config{GetCertificate: g.authority.issue}); err != nil {
		return nil, errors.Join(err, g.plain.Close())
	}
	g.server = &http.Server{Handler: http.HandlerFunc(g.serve), ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0)}
	for _, listener := range []net.Listener{g.plain, g.secure} {
		go func() { _ = g.server.Serve(listener) }() // until Close
	}
	return g, nil
}

// Close stops the gateway.
func (g *Gateway) Close() { _ = g.server.Close() }

// Environment sends a program's requests through the gateway.
func (g *Gateway) Environment() []string {
	address := g.plain.Addr().String()
	env := []string{"HTTP_PROXY=http://" + address, "HTTPS_PROXY=http://" + address, "SSL_CERT_FILE=" + g.trustFile}
	if !g.egress { // the clouds' clients ask their metadata services without a proxy
		env = append(env, "AWS_EC2_METADATA_DISABLED=true", "GCE_METADATA_HOST="+address)
	}
	return env
}

// Refused returns the hosts that were asked for in vain since the last call.
func (g *Gateway) Refused() []string {
	g.mu.Lock()
	defer g.mu.Unlock()
	hosts := slices.Compact(slices.Sorted(slices.Values(g.refused)))
	g.refused = nil
	return hosts
}

func (g *Gateway) serve(w http.ResponseWriter, r *http.Request) {
	host := strings.TrimSuffix(r.Host, ":443")
	g.mu.Lock()
	stocked := g.hosts[host]
	if stocked == nil && !g.egress {
		g.refused = append(g.refused, host)
	}
	g.mu.Unlock()
	switch tunnel := r.Method == http.MethodConnect; {
	case stocked != nil && tunnel:
		connect(w, r, g.secure.Addr().String())
	case stocked != nil:
		stocked.ServeHTTP(w, r)
	case !g.egress:
		http.Error(w, "teeth lets nothing leave this machine", http.StatusForbidden)
	case tunnel:
		connect(w, r, r.Host)
	default:
		outward.ServeHTTP(w, r)
	}
}

// dialer keeps even an allowed policy from a cloud's metadata service, as Kyverno's own block list would.
var dialer = &net.Dialer{Timeout: 30 * time.Second, Control: func(_, address string, _ syscall.RawConn) error {
	if to, err := netip.ParseAddrPort(address); err != nil || to.Addr().IsLinkLocalUnicast() || to.Addr() == netip.MustParseAddr("fd00:ec2::254") {
		return errors.New("teeth lets no policy reach a metadata service")
	}
	return nil
}}

var outward = &httputil.ReverseProxy{
	Rewrite: func(*httputil.ProxyRequest) {}, Transport: &http.Transport{DialContext: dialer.DialContext, DisableKeepAlives: true},
	ErrorLog: log.New(io.Discard, "", 0),
}

// connect joins the client to the address until either hangs up.
func connect(w http.ResponseWriter, r *http.Request, address string) {
	far, err := dialer.DialContext(r.Context(), "tcp", address)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	defer func() { _ = far.Close() }()
	near, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer func() { _ = near.Close() }()
	if _, err := io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n"); err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(far, near)
		_ = far.Close()
	}()
	_, _ = io.Copy(near, far)
}
