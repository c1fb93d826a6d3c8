package main

import (
	"fmt"
	"os"

	"archc/internal/fix"
	"archc/internal/process"
	"archc/internal/ui"
)

// exit ends a command that has said what there was to say.
type exit struct{ process.Status }

func (e exit) Error() string { return fmt.Sprint("exit status ", e.Code) }

// errNo is the answer no. Any other error means that archc could not answer, and ends with status 2.
var errNo = exit{process.Status{Code: 1}}

// refuse says why the answer is no.
func refuse(err error) error {
	stderr().Message(fix.Of(err).String())
	return errNo
}

// answer writes a value as JSON, or else has it printed as text.
func answer[T any](o *options, value T, printText func(ui.Printer)) error {
	if o.json {
		return ui.JSON(os.Stdout, value)
	}
	printText(stdout())
	return nil
}

// answerWhether is answer for a command that says yes or no.
func answerWhether[T any](yes bool, o *options, value T, printText func(ui.Printer)) error {
	if err := answer(o, value, printText); err != nil || yes {
		return err
	}
	return errNo
}

func stdout() ui.Printer { return ui.To(os.Stdout) }
func stderr() ui.Printer { return ui.To(os.Stderr) }
