// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

interface IToken {
    function transfer(address to, uint256 value) external returns (bool);
    function receiveWithAuthorization(address, address, uint256, uint256, uint256, bytes32, uint8, bytes32, bytes32) external;
}

struct Permitted { address token; uint256 amount; }
struct Permit { Permitted permitted; uint256 nonce; uint256 deadline; }
struct Details { address to; uint256 requestedAmount; }

interface IPermit2 {
    function permitWitnessTransferFrom(Permit calldata, Details calldata, address, bytes32, string calldata, bytes calldata) external;
}

/// Stands in for x402's two proxies, with the functions that the official facilitator calls. Permit2 itself is real.
contract Proxy {
    struct ExactWitness { address to; uint256 validAfter; }
    struct UptoWitness { address to; address facilitator; uint256 validAfter; }

    IPermit2 public constant PERMIT2 = IPermit2(0x000000000022D473030F116dDEE9F6B43aC78BA3);
    string constant EXACT = "Witness(address to,uint256 validAfter)";
    string constant UPTO = "Witness(address to,address facilitator,uint256 validAfter)";

    function settle(Permit memory permit, address owner, ExactWitness memory witness, bytes memory signature) external {
        bytes32 hash = keccak256(abi.encode(keccak256(bytes(EXACT)), witness));
        PERMIT2.permitWitnessTransferFrom(permit, Details(witness.to, permit.permitted.amount), owner, hash, typeOf(EXACT), signature);
    }

    function settle(Permit memory permit, uint256 amount, address owner, UptoWitness memory witness, bytes memory signature) external {
        bytes32 hash = keccak256(abi.encode(keccak256(bytes(UPTO)), witness));
        PERMIT2.permitWitnessTransferFrom(permit, Details(witness.to, amount), owner, hash, typeOf(UPTO), signature);
    }

    function typeOf(string memory witness) private pure returns (string memory) {
        return string.concat("Witness witness)TokenPermissions(address token,uint256 amount)", witness);
    }
}

/// Stands in for auth-capture's collector and escrow: it takes all that was signed, returns the excess and keeps a fee.
contract Collector {
    struct Signed { address from; uint256 value; uint256 validBefore; bytes32 nonce; uint8 v; bytes32 r; bytes32 s; }

    function charge(IToken token, Signed memory signed, address payee, uint256 amount, uint256 fee) external {
        token.receiveWithAuthorization(
            signed.from, address(this), signed.value, 0, signed.validBefore, signed.nonce, signed.v, signed.r, signed.s
        );
        if (amount < signed.value) token.transfer(signed.from, signed.value - amount);
        if (payee != address(0)) token.transfer(payee, amount - fee);
    }
}

/// Makes many calls in one transaction, as a facilitator that batches does.
contract Batcher {
    function callEach(address target, bytes[] calldata calls) external {
        for (uint256 i = 0; i < calls.length; i++) {
            (bool ok,) = target.call(calls[i]);
            require(ok, "a call failed");
        }
    }
}
