package hub

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"reins/internal/fleet"
)

// keys are what make a hub the same one after a restart.
type keys struct {
	token       string
	certificate tls.Certificate
}

func loadKeys(folder string, newCredential bool) (k keys, err error) {
	credential, certificate := filepath.Join(folder, "credential"), filepath.Join(folder, "certificate.pem")
	token, err := readOrMake(credential, newCredential, func() ([]byte, error) { return []byte(rand.Text() + "\n"), nil })
	if err != nil {
		return k, err
	}
	k.token = strings.TrimSpace(string(token))
	if k.token == "" { // the server would then let everyone in
		return k, fmt.Errorf("%s is empty: make another with --new-credential", credential)
	}
	pair, err := readOrMake(certificate, false, newCertificate)
	if err != nil {
		return k, err
	}
	k.certificate, err = tls.X509KeyPair(pair, pair)
	if err != nil {
		return k, fmt.Errorf("%s: %w; delete it to get a new one, and with it a new address", certificate, err)
	}
	return k, nil
}

func readOrMake(path string, anew bool, create func() ([]byte, error)) ([]byte, error) {
	text, err := os.ReadFile(path)
	if !anew && !errors.Is(err, fs.ErrNotExist) {
		return text, err
	}
	text, err = create()
	if err != nil {
		return nil, err
	}
	return text, fleet.WriteSecret(path, text)
}

// newCertificate returns a certificate and its key as PEM. Members trust it by its fingerprint, so its names and dates decide nothing.
func newCertificate() ([]byte, error) {
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{Subject: pkix.Name{CommonName: "reins hub"}, NotBefore: time.Now(), NotAfter: time.Now().AddDate(100, 0, 0)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		return nil, err
	}
	key, err := x509.MarshalPKCS8PrivateKey(private)
	return append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...), err
}
