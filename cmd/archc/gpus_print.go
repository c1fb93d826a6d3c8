package main

import (
	"strings"

	"archc/archdb"
	"archc/internal/ui"
)

// gpusAnswer is the answer of `archc gpus`.
type gpusAnswer struct {
	Schema int      `json:"schema"`
	GPUs   []gpuRow `json:"gpus"`
}

// gpuRow is what is known of a target.
type gpuRow struct {
	Name       string      `json:"name"`
	Arch       archdb.Arch `json:"arch"`
	Capability string      `json:"capability"`
	Generation string      `json:"generation,omitempty"`
	Jetson     bool        `json:"jetson"`
	Host       archdb.CPU  `json:"host,omitempty"`
	Driver     string      `json:"driver,omitempty"`
	LastDriver archdb.CUDA `json:"last_driver_cuda,omitempty"`
	Toolkits   string      `json:"toolkits,omitempty"`
}

// gpusAnswerOf describes targets.
func gpusAnswerOf(targets []archdb.Target) gpusAnswer {
	list := gpusAnswer{Schema: ui.Schema, GPUs: []gpuRow{}}
	for _, t := range targets {
		info := t.Arch.Info()
		list.GPUs = append(list.GPUs, gpuRow{
			Name: t.Name, Arch: t.Arch, Capability: t.Arch.Dotted(), Generation: info.Generation, Jetson: info.Tegra,
			Host: t.Host, Driver: t.Driver.Name, LastDriver: t.LastDriver(), Toolkits: t.Toolkits(),
		})
	}
	return list
}

// printGPUs writes one row for each GPU.
func printGPUs(p ui.Printer, list gpusAnswer) {
	rows := [][]ui.Cell{ui.Bold.Row("NAME", "ARCH", "GENERATION", "BUILT BY", "NOTES")}
	for _, g := range list.GPUs {
		var notes []string
		if g.Driver != "" {
			notes = append(notes, "driver "+g.Driver)
		}
		if g.Host != "" {
			notes = append(notes, string(g.Host)+" host")
		}
		if g.LastDriver != 0 {
			notes = append(notes, "last driver is for CUDA "+g.LastDriver.String())
		}
		if g.Jetson {
			notes = append(notes, "takes only its own SASS")
		}
		rows = append(rows, ui.Plain.Row(g.Name, g.Arch.String(), g.Generation, g.Toolkits, strings.Join(notes, "; ")))
	}
	p.Table("", rows)
}
