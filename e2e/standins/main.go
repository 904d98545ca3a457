// Command standins serves GitHub's and the model's stand-ins inside the Compose test's stack.
// The repository demo/shop has one issue, the shop's first scenario, and the model plays its replies.
package main

import (
	"log"
	"net/http"
	"os"

	dummyapp "github.com/fixpoint-agent/fixpoint/dummy-app"
	"github.com/fixpoint-agent/fixpoint/e2e/modelfake"
	"github.com/fixpoint-agent/fixpoint/internal/githubfake"
	"github.com/fixpoint-agent/fixpoint/worker/llm"
)

func main() { log.Fatal(run()) }

func run() error {
	scenarios, err := dummyapp.Scenarios()
	if err != nil {
		return err
	}
	script, err := llm.ParseScript(string(scenarios[0].Replies))
	if err != nil {
		return err
	}
	github, err := githubfake.New(githubfake.Config{
		Dir: os.TempDir(), URL: os.Getenv("GITHUB_SERVER_URL"), Token: os.Getenv("GITHUB_TOKEN"), TriggerLabel: "assign to agent",
	})
	if err != nil {
		return err
	}
	github.SetWebhook(githubfake.Webhook{URL: os.Getenv("WEBHOOK_URL"), Secret: os.Getenv("GITHUB_WEBHOOK_SECRET")})
	shop, err := github.CreateRepository("demo/shop", "main", dummyapp.Shop())
	if err != nil {
		return err
	}
	shop.OpenIssue(githubfake.Reporter, scenarios[0].Title, scenarios[0].Body)

	mux := http.NewServeMux()
	mux.Handle("/", github)
	mux.Handle("/chat/completions", modelfake.New(os.Getenv("LLM_API_KEY"), script))
	return http.ListenAndServe(":8000", mux)
}
