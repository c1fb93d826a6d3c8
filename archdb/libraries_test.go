package archdb

import (
	"fmt"
	"testing"
)

func TestNamed(t *testing.T) {
	for name, want := range map[string]string{
		"libcudart.so.11.0": "toolkit 11", "/x/libcublasLt.so.12": "toolkit 12", "libcufft.so.11": "toolkit 12", "libcurand.so.10": "toolkit 0", "cublas64_12.dll": "toolkit 12",
		"libcudnn_ops.so.9": "add-on 0", "libcuda.so.1": "driver 0", "libc10_cuda.so": "torch 0", "libcurl.so.4": " 0",
	} {
		if l := SharedLibraryNamed(name); fmt.Sprint(l.From, " ", l.CUDA) != want {
			t.Errorf("%s: %+v", name, l)
		}
	}
}

func TestSupplierOf(t *testing.T) {
	for symbol, want := range map[string]Supplier{
		"_ZN3c105ErrorC2ENS_14SourceLocationESs": FromTorch, "_ZNK2at6Tensor4sizeEl": FromTorch, "aoti_torch_abi_version": FromTorch,
		"cudaLaunchKernel": FromToolkit, "__nvJitLinkAddData_12_1": FromToolkit, "cuTensorMapEncodeTiled": FromDriver,
		"__cudaRegisterLinkedBinary_1_k": "", "_ZN4mine2at3runEv": "", "curl_easy_init": "",
	} {
		if got := SupplierOf(symbol); got != want {
			t.Errorf("%s: %q", symbol, got)
		}
	}
}
