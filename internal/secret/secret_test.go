package secret_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"reins/internal/secret"
)

// The secrets are put together here, so that no scanner takes this file for a leak.
var filler = strings.Repeat("aB3x", 9)

func TestMaskHidesTheSecretAndNothingElse(t *testing.T) {
	for around, hidden := range map[string]string{
		"the key is %.":                       "sk-ant-" + filler,
		"first line\n%\nlast line":            "ghp_" + filler,
		"\x1b[31m%\x1b[0m":                    "AKIA" + strings.Repeat("Q7", 8),
		"cookie %":                            "eyJ" + filler + "." + filler + "." + filler,
		"curl -H 'Authorization: Bearer %' x": filler,
		"postgres://app:%@db/shop":            "hunter22",
		"export STRIPE_KEY=% && make":         filler,
		"DB_PASSWORD=%\nDB_USER=app":          "hunter22",
		`{"api_key": "%", "user": "app"}`:     "correct horse",
		"deploy --token % --now":              filler,
		"-----BEGIN RSA PRIVATE KEY-----%-----END RSA PRIVATE KEY-----": "\n" + filler + "\n" + filler + "\n",
	} {
		masks(t, around, hidden)
	}
}

func masks(t *testing.T, around, hidden string) {
	t.Helper()
	text, want := strings.Replace(around, "%", hidden, 1), strings.Replace(around, "%", "[REDACTED]", 1)
	if got := secret.Mask(text, "[REDACTED]"); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	// In a raw log the same text is inside a JSON string.
	logged, _ := json.Marshal(map[string]string{"a": text, "b": "next"})
	var got map[string]string
	if err := json.Unmarshal([]byte(secret.Mask(string(logged), "[REDACTED]")), &got); err != nil || got["a"] != want || got["b"] != "next" {
		t.Errorf("as JSON: got %q (%v), want %q", got, err, want)
	}
}

func TestMaskKnowsFlagsAddressesHeadersAndFiles(t *testing.T) {
	for _, around := range []string{
		"mysql -u root -p% shop", `mysqldump -h "$HOST" -p'%' shop`, "mysql \\\n  -p%", `["mysql","-p%"]`, "7z a -p% a.7z",
		"curl -u a:% https://x", "curl -u :% x", "curl -sSu 'a:%' x", "curl --user=a:% x", "curl -b 'sid=%' x", "http -a a:% x", "smbclient //h/s -U a:%",
		"docker login -u a -p % ghcr.io", "az login -u a -p %", "helm registry login x -p %", "echo % | docker login -u a --password-stdin",
		"sshpass -p % ssh -p 22 h", "redis-cli -h h -a % ping", "mongosh -u a -p % shop", "sqlcmd -S h -U sa -P '%'", "unzip -P % a.zip",
		"ldapsearch -x -w % -b dc=a", "openssl rsa -passin pass:% -in a", "keytool -list -storepass %", "htpasswd -bc file a %", "sqlplus a/%@db",
		"gh secret set A --body %", "aws configure set aws_secret_access_key %", "wget --password=% x", "echo '%' | sudo -S ls",
		"Cookie: session=%", "curl -H 'Cookie: session=%' x", "GET /\nCookie: a=%\nHost: x", "Set-Cookie: id=%; Path=/", "X-Api-Key: %",
		"Authorization: ApiKey %", "Ocp-Apim-Subscription-Key: %", "https://a/b?sv=1&sig=%&se=2", "https://a/b?sig=%", "https://a?X-Amz-Signature=%",
		"Server=h;Uid=a;Pwd=%;", "Server=h;Password=%;Pooling=true", "host=h password=% dbname=d", "redis://:%@h", "dsn=a:%@tcp(h)/d", "jdbc:oracle:thin:a/%@h",
		"machine api.example.com login a password %", "machine h\n  login a\n  password %\n", "1→machine h\n2→login a\n3→password %", "h:5432:d:a:%", "requirepass %",
		"<password>%</password>", "<db:ApiKey>%</db:ApiKey>", `<add key="DbPassword" value="%"/>`, "- name: DB_PASSWORD\n  value: %\n",
		"define('DB_PASSWORD', '%');", `os.environ["API_TOKEN"] = "%"`, "ENV DB_PASSWORD %", `requests.get(u, auth=("a", "%"))`, `{"auth": "%"}`,
		`DB_PASS = "%"`, `{"SMTP_PASS": "%"}`, "DB_PASS=%", "MYSQL_PWD=% mysql", "SECRET_KEY_BASE=%", "secret_key_base: %", "smtp:\n  pass: %\n", `dbPass = "%"`, "password   = %", "client-key-data: %",
		"CREATE USER a IDENTIFIED BY '%';", "ALTER ROLE a WITH PASSWORD '%';",
	} {
		masks(t, around, "Zq7"+filler[:11])
	}
	masks(t, "DB_PASSWORD=%\n", "pa$$w0rd!")
	masks(t, "DB_PASS=%", "abc")
	masks(t, "Cookie: a=%", "1; session=abc")
}

func TestMaskLeavesWhatOnlySoundsSecret(t *testing.T) {
	for _, text := range []string{`{"input_tokens":1234567,"token":null}`, "task-management-and-other-words", "TOKEN=$GITHUB_TOKEN",
		"token = readToken(path)", "https://example.com:8080/a@b", "the password is asked for twice", "mkdir -p build/out", "ssh -p 2222 host",
		"docker run -p 8080:80 -u 1000:1000 mysql", "docker run --name mysql -p 3306:3306 mysql", "mysql -u root -p shop", "mysql -P3306 -p$PASS",
		"mysql -e x && cp -pr a b", "docker run mongo -d", "curl -u $USER:$TOKEN x", "git push -u origin main", "--- PASS: TestLogin2 (0.01s)", "PASS: 120",
		"PWD=/home/dev/shop", "OLDPWD=/tmp", "bypass=enabled1", "first_pass = results", "password: required", "password: string;", "use_token=true",
		"connect(password=self.password)", "the machine and password are new", "login with password reset", "max_tokens=4096", "if token == other_token {",
		"<password>${env.PASS}</password>", "https://a/b?page=2&key=name", "credentials: 'include'", "the cookie: a small file", "Unexpected token: expected a name",
		"docker login --password-stdin ghcr.io", "primary_key=True", "Token::Identifier", `{"first_token":1234567,"db_pass": 1234.5}`, `[{"DB_PASS":false},1]`, `{"A_KEY=":12345678}`, `["curl -u",true]`, `{"PWD": "/data/shop"}`, `ok ? "PASS" : "FAIL"`, "--password '<password>'",
	} {
		if got := secret.Mask(text, "[REDACTED]"); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func FuzzMaskKeepsJSONValid(f *testing.F) {
	f.Add("mysql -p", "curl -u a:b \"password\": \"x\\\"y\" <token>é</token> a:b@tcp(")
	f.Fuzz(func(t *testing.T, key, text string) {
		logged, _ := json.Marshal([]any{key, text, map[string]any{key: text, key + "2": 1234567}})
		if masked := secret.Mask(string(logged), "[REDACTED]"); !json.Valid([]byte(masked)) {
			t.Errorf("%s became %s", logged, masked)
		}
	})
}

func TestMaskArgs(t *testing.T) {
	for flags, want := range map[string]string{
		"--api-key abc --model opus":                      "--api-key <masked> --model opus",
		"--auth-token=abc --max-tokens 100":               "--auth-token=<masked> --max-tokens 100",
		`{"headers":{"Authorization":"Basic\"x"},"a":1}`:  `{"headers":{"Authorization":"<masked>"},"a":1}`,
		`{"args":["--token","abc"]}`:                      `{"args":["--token","<masked>"]}`,
		"-c key=sk-ant-0123456789abcdefghij":              "-c key=<masked>",
		"postgres://me:pw@db/x":                           "postgres://me:<masked>@db/x",
		"--add-dir /src/task-0123456789abcdefgh --secret": "--add-dir /src/task-0123456789abcdefgh --secret",
	} {
		if got := secret.MaskArgs(strings.Fields(flags), "<masked>"); !slices.Equal(got, strings.Fields(want)) {
			t.Errorf("%s: got %s, want %s", flags, got, want)
		}
	}
}
