// A linear layer with a dynamic batch, and two clamps.
func.func @layer(%x: tensor<?x4xf32>, %w: tensor<5x4xf32>, %b: tensor<5xf32>) -> tensor<?x5xf32> {
  %perms = "tosa.const"() {value = dense<[1, 0]> : tensor<2xi32>} : () -> tensor<2xi32>
  %wt = tosa.transpose %w, %perms : (tensor<5x4xf32>, tensor<2xi32>) -> tensor<4x5xf32>
  %rows = tosa.reshape %x {new_shape = array<i64: 1, -1, 4>} : (tensor<?x4xf32>) -> tensor<1x?x4xf32>
  %columns = tosa.reshape %wt {new_shape = array<i64: 1, 4, 5>} : (tensor<4x5xf32>) -> tensor<1x4x5xf32>
  %batch = tosa.matmul %rows, %columns : (tensor<1x?x4xf32>, tensor<1x4x5xf32>) -> tensor<1x?x5xf32>
  %product = tosa.reshape %batch {new_shape = array<i64: -1, 5>} : (tensor<1x?x5xf32>) -> tensor<?x5xf32>
  %bias = tosa.reshape %b {new_shape = array<i64: 1, 5>} : (tensor<5xf32>) -> tensor<1x5xf32>
  %sum = tosa.add %bias, %product : (tensor<1x5xf32>, tensor<?x5xf32>) -> tensor<?x5xf32>
  %relu = tosa.clamp %sum {min_int = 0, max_int = 100, min_fp = 0.0 : f32, max_fp = 100.0 : f32}
    : (tensor<?x5xf32>) -> tensor<?x5xf32>
  %y = tosa.clamp %relu {min_int = -6, max_int = 6, min_fp = -6.0 : f32, max_fp = 6.0 : f32}
    : (tensor<?x5xf32>) -> tensor<?x5xf32>
  return %y : tensor<?x5xf32>
}
