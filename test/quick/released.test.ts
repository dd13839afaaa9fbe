import { restore } from "../released/restore";
import { describeTakeOver } from "../released/take-over";

describeTakeOver("nodes as the released gpunode left them", restore);
