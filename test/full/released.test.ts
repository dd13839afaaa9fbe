// This builds the released commit, so it needs the repository's history. test/quick restores the recorded nodes.
import { provision } from "../released/provision";
import { describeTakeOver } from "../released/take-over";

describeTakeOver("nodes that the released gpunode has just provisioned", provision);
