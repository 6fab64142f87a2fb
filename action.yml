name: treeproof
description: Prove that the work tree is exactly the commit, or gate a release on it
branding:
  icon: check-circle
  color: green

inputs:
  command:
    description: check or gate
    default: check
  args:
    description: More arguments, one on each line, such as --run or :!dist
    default: ""
  working-directory:
    description: A directory in the work tree
    default: .
  binary:
    description: A treeproof binary to use. Without one, the action builds its own version with cargo
    default: ""

outputs:
  verdict:
    description: clean, dirty or unknown for check; passed, refused or unknown for gate
    value: ${{ steps.treeproof.outputs.verdict }}
  commit:
    description: The id of the commit that was measured
    value: ${{ steps.treeproof.outputs.commit }}
  tree:
    description: The id of its tree
    value: ${{ steps.treeproof.outputs.tree }}
  digest:
    description: For gate, the digest of the files on disk
    value: ${{ steps.treeproof.outputs.digest }}

runs:
  using: composite
  steps:
    - id: treeproof
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      # Inputs travel as variables, so that none is ever read as shell code.
      env:
        TREEPROOF_ACTION_COMMAND: ${{ inputs.command }}
        TREEPROOF_ACTION_ARGS: ${{ inputs.args }}
        TREEPROOF_ACTION_BINARY: ${{ inputs.binary }}
      run: bash "$GITHUB_ACTION_PATH/scripts/action"
