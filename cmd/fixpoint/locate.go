package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"

	"github.com/fixpoint-agent/fixpoint/internal/config"
	"github.com/fixpoint-agent/fixpoint/internal/local"
)

type locateCommand struct {
	Folder string `arg:"" name:"dir" optional:"" default:"." type:"path" help:"The repository, which may be bare."`
	Issue  string `required:"" placeholder:"FILE" help:"The issue, a log or a stack trace."`
	Rev    string `default:"HEAD" help:"The commit to look at."`
	Top    int    `default:"5" help:"How many files to list."`
	JSON   bool   `help:"Print the context pack as JSON."`
	config.Data
}

func (c locateCommand) Run(ctx context.Context) error {
	title, body, issueErr := local.ReadIncident(c.Issue, "")
	dataDir, dirErr := c.Dir()
	if err := cmp.Or(issueErr, dirErr, config.AboveZero("--top", c.Top)); err != nil {
		return err
	}
	pack, err := local.Locate{DataDir: dataDir, Dir: c.Folder, Rev: c.Rev, Title: title, Body: body, Top: c.Top}.Run(ctx)
	if err != nil {
		return err
	}
	if !c.JSON {
		_, err := fmt.Print(pack)
		return err
	}
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetIndent("", "  ")
	return encoder.Encode(pack)
}
