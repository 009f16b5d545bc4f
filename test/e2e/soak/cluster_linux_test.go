//go:build e2e

package soak

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"log"
	"net"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	reinsfleet "reins/internal/fleet"
	"reins/test/e2e/rig"
)

// natsConfigVariable makes this program a plain NATS server, as someone else would run it.
const natsConfigVariable = "REINS_SOAK_NATS_CONFIG"

func serveNATS(config string) {
	options, err := server.ProcessConfigFile(config)
	if err != nil {
		log.Fatal(err)
	}
	s, err := server.NewServer(options)
	if err != nil {
		log.Fatal(err)
	}
	s.ConfigureLogger()
	s.Start()
	s.WaitForShutdown()
	os.Exit(0)
}

const natsConfig = `server_name: %q
listen: "%s:4222"
http: "127.0.0.1:8222"
authorization { token: soak }
tls { cert_file: %[3]q, key_file: %[3]q }
jetstream { store_dir: data }
cluster { name: soak, listen: "%[2]s:6222", routes: [%[4]s] }
`

// startCluster returns the address of three servers.
func (f *fleet) startCluster() string {
	var urls, routes []string
	for i := range 3 {
		n := &node{Machine: f.network.Machine(), name: fmt.Sprint("node-", i)}
		f.servers, urls, routes = append(f.servers, n), append(urls, "tls://soak@"+n.IP+":4222"), append(routes, `"nats://`+n.IP+`:6222"`)
	}
	certificate := f.certificate()
	program, err := os.Executable()
	for _, n := range f.servers {
		n.Must(err)
		n.Write("nats.conf", fmt.Sprintf(natsConfig, n.name, n.IP, certificate, strings.Join(routes, ", ")))
		n.Env = append(n.Env, natsConfigVariable+"=nats.conf")
		n.start = func() rig.Daemon { return n.Background(n.Command(program)) }
		n.process = n.start()
	}
	f.servers[0].Until("the cluster has a leader and three members", func() bool {
		return slices.ContainsFunc(f.servers, func(n *node) bool {
			meta := n.jetStream().Meta
			return meta != nil && meta.Leader == n.name && len(meta.Replicas) == 2 && meta.Replicas[0].Current && meta.Replicas[1].Current
		})
	})
	return strings.Join(urls, ",") + "?tlsca=" + certificate
}

// certificate returns the path of one that is good for every server, with its key.
func (f *fleet) certificate() string {
	lab := f.servers[0]
	template := &x509.Certificate{NotAfter: time.Now().AddDate(0, 0, 1)}
	for _, n := range f.servers {
		template.IPAddresses = append(template.IPAddresses, net.ParseIP(n.IP))
	}
	public, private, err := ed25519.GenerateKey(rand.Reader)
	lab.Must(err)
	signed, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	lab.Must(err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	lab.Must(err)
	lab.Write("tls.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed}))+
		string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	return lab.Path("tls.pem")
}

// jetStream is empty while the server does not answer.
func (n *node) jetStream() (info server.JSInfo) {
	if response, err := n.HTTP().Get("http://127.0.0.1:8222/jsz?streams=true&config=true"); err == nil {
		defer response.Body.Close()
		n.Must(json.NewDecoder(response.Body).Decode(&info))
	}
	return info
}

// leaderOfTheLog is the server whose loss hurts most. It is chosen once the other two could carry on without it.
func (f *fleet) leaderOfTheLog() (leader *node) {
	f.servers[0].Until("the log has a leader and two current copies", func() bool {
		for _, n := range f.servers {
			for _, account := range n.jetStream().AccountDetails {
				for _, s := range account.Streams {
					if c := s.Cluster; s.Name == reinsfleet.LogStream && c != nil && c.Leader == n.name && len(c.Replicas) == 2 && c.Replicas[0].Current && c.Replicas[1].Current {
						leader = n
					}
				}
			}
		}
		return leader != nil
	})
	return leader
}
