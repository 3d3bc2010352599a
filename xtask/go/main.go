// Command interop fetches a page with Go's default TLS settings, and prints the
// key exchange group, the status and the body.
package main

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"time"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: interop CA-FILE URL")
	}
	if err := fetch(os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func fetch(caFile, url string) error {
	pem, err := os.ReadFile(caFile)
	if err != nil {
		return err
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(pem) {
		return fmt.Errorf("%s holds no certificate", caFile)
	}
	client := http.Client{
		Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}},
		Timeout:   30 * time.Second,
	}
	response, err := client.Get(url)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	fmt.Printf("group %v, status %d\n", response.TLS.CurveID, response.StatusCode)
	_, err = io.Copy(os.Stdout, response.Body)
	return err
}
