// Command locate measures how well the code graph finds the files that real fixes changed, and fits its weights.
package main

import (
	"context"
	"os"
	"os/signal"

	"github.com/alecthomas/kong"
)

func main() {
	var commands struct {
		Dump dumpCommand `cmd:"" help:"Measure every signal for every issue, and save them."`
		Fit  fitCommand  `cmd:"" help:"Print the accuracy, cross-validated by repository, and fit the weights."`
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	parsed := kong.Parse(&commands, kong.BindTo(ctx, (*context.Context)(nil)))
	parsed.FatalIfErrorf(parsed.Run())
}
