package remedy

import (
	"strings"
	"testing"

	"archc/archdb"
	"archc/internal/conda"
	"archc/internal/python"
	"archc/internal/verdict"
)

func TestAGPUThatCUDADroppedTakesAnOlderBuild(t *testing.T) {
	pascal := archdb.Capability(61).Plain().Target()
	w := File{}.wantsAlone(verdict.Finding{Target: pascal, Reason: verdict.NoImage}, []archdb.Target{pascal})
	if got := (Channel{Name: "libcublas", Tool: "conda",
		Channels: []string{"conda-forge"}}).Fix(w).String(); !strings.HasSuffix(got, "libcublas cuda-version=12.9") {
		t.Error(got)
	}
}

func TestAFixComesFromWhereThePackageDid(t *testing.T) {
	t4 := []archdb.Target{archdb.Capability(75).Plain().Target()}
	torch := python.Torch{Version: "2.8.0+cu126", CUDA: archdb.NewCUDA(12, 6)}
	of := func(name, version, installer, origin string) Subject {
		return Subject{
			Torch: torch, Distribution: &python.Distribution{
				Name: name, Version: version, Installer: installer, Origin: origin, Metadata: name + ".dist-info",
			},
		}
	}
	inRepository, hadOthers, condas := of("tiny", "1.0", "pip", "git+https://example.invalid/t.git@abc"),
		of("ops", "1.0", "pip", "/src/ops"), of("ops", "1.0", "pip", "")
	inRepository.Distribution.Subdirectory = "bindings/torch"
	hadOthers.Holds = []archdb.Code{
		archdb.Capability(35).Plain().As(archdb.SASS), archdb.Capability(90).Plain().As(archdb.SASS),
	}
	condas.Conda = &conda.Package{Name: "py-ops", Channel: "conda-forge"}
	endedAudio := of("torchaudio", "2.11.0", "pip", "")
	endedAudio.Torch = python.Torch{Version: "2.14.1+cu132", CUDA: archdb.NewCUDA(13, 2)}
	const unknown = "archc guesses no name to install: archc run --target sm_75 -- <the command that built it>"
	for _, c := range []struct {
		subject Subject
		lack    Lack
		want    string
	}{
		{
			of("ops", "1.0", "pip", ""), NewerGPU,
			"--from-source -- pip install --force-reinstall --no-deps --no-build-isolation ops==1.0",
		},
		{of("ops", "1.0", "uv", ""), NewerGPU, "--from-source -- uv pip install "},
		{inRepository, NewerGPU, "'git+https://example.invalid/t.git@abc#subdirectory=bindings/torch'"},
		{hadOthers, NewerGPU, "(that toolkit drops its sm_35): archc run --target sm_75,sm_90 -- "},
		{condas, NewerGPU, ": conda update -c conda-forge py-ops"},
		{
			of("ops", "1.0", "pip", "https://example.invalid/ops-1.0.whl"), NewerGPU,
			"from where this one came: https://example.invalid/ops-1.0.whl",
		},
		{of("tensorflow", "2.20.0", "pip", ""), NewerGPU, "install another published build of tensorflow"},
		{of("cupy-cuda11x", "13.0.0", "pip", ""), NewerGPU, "is cupy-cuda12x"},
		{
			of("torchvision", "0.23.0", "pip", ""), OtherTorch,
			"torch==2.8.0 torchvision --index-url https://download.pytorch.org/whl/cu126",
		},
		{endedAudio, OtherTorch, "github.com/pytorch/audio@v2.11.0"},
		{of("pytorch3d", "0.7.8", "pip", ""), NewerGPU, "pytorch3d@V0.7.8"},
		{
			of("llama_cpp_python", "0.3.0", "pip", ""), DeviceCode,
			"-- env CMAKE_ARGS=-DGGML_CUDA=on pip install --force-reinstall --no-deps llama_cpp_python==0.3.0",
		},
		{of("ops", "1.0", "", ""), NewerGPU, unknown},
		{of("nunchaku", "1.0", "pip", ""), NewerGPU, unknown},
		{of("ops", "1.0+torch2.8", "pip", ""), NewerGPU, unknown},
		{of("--index-url=x", "1.0", "pip", ""), NewerGPU, unknown},
		{of("ops", "1.0 --pre", "pip", ""), NewerGPU, unknown},
		{
			of("ops", "1.0", "pip", "--index-url=x"), NewerGPU,
			"cannot use the origin that is recorded for it: archc run --target sm_75 -- <the",
		},
	} {
		got := OriginOf(c.subject).Fix(Wanted{Lack: c.lack, On: t4, Targets: t4, Torch: torch}).String()
		if got = strings.ReplaceAll(got, "'CMAKE_ARGS=-DGGML_CUDA=on'",
			"CMAKE_ARGS=-DGGML_CUDA=on"); !strings.Contains(got, c.want) {
			t.Errorf("%s:\n got %s\nwant %s", c.subject.Distribution.Name, got, c.want)
		}
	}
}
