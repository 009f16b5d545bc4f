package secret_test

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"reins/internal/secret"
)

var made = "Zq7" + filler[:9]

func TestMaskKnowsNamesCodeProseAndTools(t *testing.T) {
	for _, around := range []string{
		"API_KEY_OPENAI=%", "GITHUB_TOKEN_CI=%", "DB_PASSWORD_READONLY=%", "PASSWORD_ADMIN=%", "API_KEYS=%", "github_token_ci: %", `apiKeyProd2 = "%"`,
		`STRIPE_KEY = "%"`, "stripe_key: %", `"stripeKey": "%"`, "app_key=%", "DBPASS=%", "dbpass=%", "tls.key: %", "curl -H 'X-Auth: %' x", "API key: %",
		`password: str = "%"`, `password: str | None = "%"`, `const apiKey: string = "%";`, `var password string = "%"`, `char password[] = "%";`,
		"const token = `%`", `jwtSecret := []byte("%")`, `secret = b'%'`, `os.getenv("DB_PASSWORD","%")`, `os.environ.get('API_KEY', '%')`,
		`process.env.API_KEY || "%"`, `process.env["API_KEY"] ?? '%'`, `#define WIFI_PASSWORD "%"`, `db.setPassword("%")`, `HTTPBasicAuth("a", "%")`,
		"DB_PASSWORD=${DB_PASSWORD:-%}", "TOKEN=%&&make", "f(token=%)", "https://a?token=%&page=2", "mount -o user=a,password=%,ro=1",
		"**Password:** %", "**Password**: `%`", "| password | % |", "| API key | `%` |", "my password is %.", "the password for the db is %", "the token is %",
		"kubectl create secret generic x --from-literal=key=%", `ssh-keygen -t rsa -N "%"`, "mysqladmin -u root password %", "vault login %",
		"ngrok authtoken %", "ngrok config add-authtoken %", "influx -username a -password %", "sudo -S <<< '%'", "sudo -S ls <<< %",
		`ConvertTo-SecureString "%" -AsPlainText`, "SET PASSWORD FOR u = '%';", "set -x API_TOKEN %", "bindpw %", "api_token: |\n  %\nuser: a",
		"net user a % /add", "mc alias set m https://h a %", "api_token: | % user: a", "name: a args: mysql args: --password args: %", "command: sshpass command: -p command: %",
		"args: mysql\nargs: --password\nargs: %\nname: a", "args: mysql\nargs: -u\nargs: a\nargs: -p%", "args: curl\nargs: -u\nargs: a:%", "args:\n  - --token\n  - %\n",
	} {
		masks(t, around, made)
	}
}

func TestMaskTakesAValueWithItsPunctuation(t *testing.T) {
	for _, around := range []string{"DB_PASSWORD=%\nA=1", "password: %\n", `DB_PASSWORD="%"`, "DB_PASSWORD='%'", "DB_PASS=% make", "postgres://u:%@h/db"} {
		for _, start := range []string{"ab&", "ab;", "ab(", "ab,", "ab[", "ab|", "ab<", "ab/", "ab#", "a)b", "-", "$2b$10$"} {
			masks(t, around, start+made)
		}
	}
	masks(t, `DB_PASSWORD="%"`, "it's"+made)
	masks(t, `DB_PASSWORD='%'`, `a"`+made)
	masks(t, "TOKEN=%", "x,"+made+"==")
	masks(t, "MY_KEY=%", made+".ab")
	masks(t, "TOKEN=% make", strings.Repeat(filler, 99))
}

func TestMaskHidesWeakPasswords(t *testing.T) {
	for _, around := range []string{"DB_PASSWORD=%", "db:\n  password: %\n  user: a", "password = %", "host=h password=% dbname=d", "Server=h;Password=%;",
		"DB_PASSWORD_READONLY=%", "- POSTGRES_PASSWORD=%", "POSTGRES_PASSWORD: %", "jwt:\n  secret: %", "mysql --password % shop", "use password: % for now",
		"PASS=%", `my password is "%"`} {
		for _, weak := range []string{"hunter", "letmein", "password", "secret", "MyPassword", "correct_horse", "123456"} {
			masks(t, around, weak)
		}
	}
	masks(t, "my password is %", "hunter2")
	masks(t, "JWT_KEY=%", "my_super_secret")
}

func TestMaskHidesEveryLineOfAPrivateKey(t *testing.T) {
	const begin = "-----BEGIN RSA PRIVATE" + " KEY-----"
	for _, text := range []string{
		"1:" + begin + "\n2:%\n3:%", "keys/a.pem:1:" + begin + "\nkeys/a.pem-2-%\nkeys/a.pem-3-%", "-" + begin + "\n-%\n-%", "> " + begin + "\n> %\n> %",
		begin + "\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,0A1B2C3D4E5F60718293A4B5C6D7E8F9\n\n%\n%",
		`key := "` + begin + `\n" +` + "\n\t\"%\\n\" +\n\t\"%\\n\" +\n\t\"-----END RSA PRIVATE KEY-----\"",
	} {
		text = strings.ReplaceAll(text, "%", "MIIE+"+filler+"/"+filler[:22])
		logged, _ := json.Marshal(text)
		if plain, inJSON := secret.Redact(text), secret.Redact(string(logged)); strings.Contains(plain+inJSON, filler[:4]) || !json.Valid([]byte(inJSON)) {
			t.Errorf("got %q, and as JSON %s", plain, inJSON)
		}
	}
}

func TestMaskLeavesCodeAndMessages(t *testing.T) {
	for _, text := range []string{
		"Client(api_key=api_key)", "def login(user, password=password):", "password = user.password", "const token = response.data.token", "self.password = password",
		"token: CancellationToken", "credentials: Credentials", "{ password: form.value, a: 1 }", "password: Optional[str]", `password = request.form["password"]`,
		"TOKEN=get_token()", `TOKEN=os.getenv("T")`, "token = decodeBase64Token(text)", "token: Option<String>,", "pad_token=tokenizer.eos_token", "TOKEN=$(cat file)",
		"/etc/passwd: Permission denied", "invalid token: signature mismatch", "Unexpected token: punctuation", "Bearer authentication is used",
		"use the --token flag to log in", "use the --token option to log in", "  --password   Password of the user", "the reset-password endpoint",
		`"jsonwebtoken": "^9.0.2"`, "PRIMARY_KEY=customer_id", "SORT_KEY: created_at", `STORAGE_KEY = "todo-items"`, "queryKey: userProfile", "PASS=12 FAIL=0",
		"TOKEN_TYPE=refresh_token", "PASSWORD_MIN_LENGTH=12", "DB_PASSWORD_FILE=/run/secrets/db", "tls.key: certs/server.pem", "secretName: my-tls",
		"find /var/lib/mysql -print", "docker run --name mysql -p3306:3306", "http://localhost:3000?email=a@b.com", "http://localhost:5173/@vite/client",
		"the password is incorrect", "the password is sha256-hashed", "| password | string |", "| token | The caller's token |", "vault login -method=oidc",
		"git checkout sk-1042-fix-checkout-rounding", "pypi-publish-workflow-v2.yml", "xai-grok-integration-notes",
	} {
		logged, _ := json.Marshal(text)
		for _, text := range []string{text, string(logged)} {
			if got := secret.Redact(text); got != text {
				t.Errorf("%s became %s", text, got)
			}
		}
	}
}

func TestMaskKeepsJSONValidWhateverFormsMeet(t *testing.T) {
	pieces := strings.Split("password~DB_PASS~a_key~setToken(~get(~--token~mysql~-p~args: ~ is ~: |~: str = ~ || ~=~:~: ~ ~\n~\t~\"~'~`~\\~&~<~é~\x1b~,~(~)~://a:~@~"+
		"-----BEGIN PRIVATE"+" KEY-----~1234567~"+made+"~"+filler, "~")
	random := rand.New(rand.NewPCG(1, 2))
	some := func() (text string) {
		for range 1 + random.IntN(6) {
			text += pieces[random.IntN(len(pieces))]
		}
		return text
	}
	for range 5000 {
		logged, _ := json.Marshal([]any{some(), map[string]any{some(): some(), some(): 1234567}, some(), true})
		if masked := secret.Redact(string(logged)); !json.Valid([]byte(masked)) {
			t.Errorf("%s became %s", logged, masked)
		}
	}
}

func TestIssuedTellsKeysFromNames(t *testing.T) {
	for text, want := range map[string]int{
		"sk-1042-fix-checkout-rounding": 0, "pypi-publish-workflow-v2.yml": 0, "sk-ant-api03-" + filler: 1, "glpat-" + made + "-a_" + made[:5]: 1,
		"sk-" + "12345678-abcd-4000-8000-abcdef123456": 1, "xoxb-" + "1234567890-1234567890-" + filler[:24]: 1,
	} {
		if got := secret.Issued(text); len(got) != want {
			t.Errorf("%s has the keys %q", text, got)
		}
	}
}

func TestTheTimeOfMaskGrowsWithTheText(t *testing.T) {
	took := func(text string) time.Duration {
		least := time.Hour
		for range 3 {
			started := time.Now()
			secret.Redact(text)
			least = min(least, time.Since(started))
		}
		return least
	}
	for _, piece := range []string{"token=a(", "token=a1&", "key", "a_key=", "://a:", "password is ", "sk-a-"} {
		const times = 8
		text := strings.Repeat(piece, 1<<10/len(piece))
		if short, long := took(text), took(strings.Repeat(text, times)); long > 4*times*short+20*time.Millisecond {
			t.Errorf("%q: %v, and %v for %d times as much", piece, short, long, times)
		}
	}
}
